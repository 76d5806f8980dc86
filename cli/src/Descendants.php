<?php

declare(strict_types=1);

namespace Tracejit\Cli;

/**
 * Watches the processes below this one.
 *
 * The kernel adds a child's time to its parent's only if the parent waits for it. Some tools, such as PHP-CS-Fixer,
 * end before their workers do.
 */
final class Descendants
{
    private const NANOSECONDS_BETWEEN_LOOKS = 20_000_000;
    /** A worker needs only the time to shut down, while a daemon would never end. */
    private const MOST_NANOSECONDS_TO_WAIT = 3_000_000_000;
    private const TICKS_PER_SECOND = 100;

    /** @var array<int, int> by process id, the processor time that each was last seen to have used */
    private array $ticks = [];
    /** @var array<int, true> */
    private array $strangers = [];
    private bool $isAnyAlive = false;
    private int $lastLook;

    public function __construct()
    {
        $this->lastLook = (int) hrtime(true);
    }

    public function lookIfDue(): void
    {
        if (hrtime(true) - $this->lastLook >= self::NANOSECONDS_BETWEEN_LOOKS) {
            $this->look();
        }
    }

    public function awaitStragglers(): void
    {
        $deadline = hrtime(true) + self::MOST_NANOSECONDS_TO_WAIT;
        for ($this->look(); $this->isAnyAlive && hrtime(true) < $deadline; $this->lookIfDue()) {
            usleep(Process::POLL_MICROSECONDS);
        }
    }

    /** It errs low, by what each process used after the last look. */
    public function cpuSeconds(): float
    {
        return array_sum($this->ticks) / self::TICKS_PER_SECOND;
    }

    private function look(): void
    {
        $ids = array_map(intval(...), preg_grep('/^\d+$/D', @scandir('/proc', SCANDIR_SORT_NONE) ?: []) ?: []);
        $this->isAnyAlive = false;
        $processes = [];
        foreach (array_keys(array_diff_key(array_flip($ids), $this->strangers)) as $id) {
            // The second field is the program's name, which may hold anything.
            $fields = explode(' ', (string) strrchr((string) @file_get_contents("/proc/$id/stat"), ')'));
            if (count($fields) > 13) {
                $processes[$id] = [(int) $fields[2], $fields[1] !== 'Z', (int) $fields[12] + (int) $fields[13]];
            }
        }
        foreach ($processes as $id => [$ancestor, $isAlive, $ticks]) {
            while (isset($processes[$ancestor]) && !$this->isOurs($ancestor)) {
                $ancestor = $processes[$ancestor][0];
            }
            if (isset($this->ticks[$id]) || $this->isOurs($ancestor)) {
                $this->ticks[$id] = $ticks;
                $this->isAnyAlive = $this->isAnyAlive || $isAlive;
            } else {
                $this->strangers[$id] = true;
            }
        }
        $this->lastLook = (int) hrtime(true);
    }

    private function isOurs(int $id): bool
    {
        return $id === getmypid() || isset($this->ticks[$id]);
    }
}
