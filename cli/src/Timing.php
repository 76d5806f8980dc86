<?php

declare(strict_types=1);

namespace Tracejit\Cli;

/** The cost of one whole process and its children, start-up and compilation included. */
final class Timing
{
    private function __construct(
        public readonly float $cpuSeconds,
        public readonly float $wallSeconds,
        public readonly float $peakMiB,
        public readonly Outcome $outcome,
    ) {
    }

    /** @param list<string> $command */
    public static function of(array $command, string $stdin = '/dev/null'): self
    {
        $folder = new TempFolder();
        $report = "$folder->path/usage.json";
        $outcome = Process::run([PHP_BINARY, '-n', __DIR__ . '/measure.php', $report, ...$command], stdin: $stdin);
        if (!is_file($report)) {
            throw new Failure("cannot time $command[0]: {$outcome->complaint()}");
        }
        $usage = json_decode(file_get_contents($report), true);
        return new self($usage['cpu_seconds'], $usage['wall_seconds'], $usage['peak_mib'], $outcome);
    }

    /**
     * Runs the commands at once on one core, so that every slow spell of the machine falls on them alike. Only their
     * CPU times and memory then mean anything.
     *
     * @template Key of array-key
     * @param array<Key, list<string>> $commands
     * @return array<Key, self>
     */
    public static function together(array $commands): array
    {
        preg_match('/^Cpus_allowed_list:.*?(\d+)$/m', (string) file_get_contents('/proc/self/status'), $lastCore);
        $pinned = ['taskset', '--cpu-list', $lastCore[1] ?? throw new Failure('cannot tell which cores may be used')];
        $job = static fn (array $command): \Fiber
            => new \Fiber(static fn (): self => self::of([...$pinned, ...$command]));
        $fibers = array_map($job, $commands);
        while ($running = array_filter($fibers, static fn (\Fiber $fiber): bool => !$fiber->isTerminated())) {
            foreach ($running as $fiber) {
                $fiber->isStarted() ? $fiber->resume() : $fiber->start();
            }
            usleep(Process::POLL_MICROSECONDS);
        }
        return array_map(static fn (\Fiber $fiber): self => $fiber->getReturn(), $fibers);
    }
}
