<?php

declare(strict_types=1);

namespace Tracejit\Soak;

use Tracejit\Tests\Failed;

/** Keeps FPM's workers busy while it disturbs them, and checks every reply. */
final class Soak
{
    public const WORKERS = 4;
    private const MOST_GROWTH_KIB = 2048;

    /** @var array<string, int> */
    public array $counts = ['replies' => 0, 'lost' => 0, 'rewrites' => 0, 'resets' => 0, 'reloads' => 0, 'kills' => 0];
    /** @var array<string, int> the highest value that any worker reported */
    public array $peaks = [
        'traces_compiled' => 0, 'code_bytes' => 0, 'lasting_regions' => 0, 'invalidations' => 0, 'evictions' => 0,
        'buffer_full' => 0,
    ];
    /** @var list<int> by quarter of the run, the most private memory that any worker had */
    public array $memoryKib = [0, 0, 0, 0];

    private readonly Application $application;
    /**
     * @var array<int, array{Connection, int, array<string, int>, array<string, int>}> by number: its page, the oldest
     *     versions that it may run, and those on disk when it was sent
     */
    private array $inFlight = [];

    public function __construct(private readonly Server $server, private readonly int $requests)
    {
        $this->application = new Application();
    }

    /** @throws Failed */
    public function run(): void
    {
        for ($number = 0; $number < $this->requests; $number++) {
            // Half of the traffic goes to a few pages.
            $page = mt_rand(0, mt_rand(0, 1) ? 3 : Application::PAGES - 1);
            $connection = $this->server->connect()->send($this->application->index, "n=$number&page=$page");
            // Opcache prefers what another worker stores while this one compiles the same file, so a request may run
            // the versions of any that it overlaps.
            $versions = $this->application->versions;
            $oldest = $this->inFlight === [] ? $versions : reset($this->inFlight)[3];
            $this->inFlight[$number] = [$connection, $page, $oldest, $versions];
            $this->disturb($number);
            $this->collect(leave: self::WORKERS);
        }
        $this->collect(leave: 0);
        if ($crashes = $this->server->crashes()) {
            throw new Failed("FPM's log has:\n" . implode("\n", $crashes));
        }
        if ($this->peaks['lasting_regions'] === 0) {
            throw new Failed('no code outlived a request');
        }
    }

    /** The second half has no reloads, so that a leak has time to show. */
    public function memoryKeepsGrowing(): bool
    {
        return $this->memoryKib[3] > max(array_slice($this->memoryKib, 0, 3)) + self::MOST_GROWTH_KIB;
    }

    private function disturb(int $number): void
    {
        $isDue = fn (int $times): bool => ($number + 1) % max(1, intdiv($this->requests, $times)) === 0;
        if ($isDue(101)) {
            $this->measureMemory(intdiv(4 * $number, $this->requests));
        }
        // Each quarter starts with changes and then calms down, or no worker would keep enough code to fill a buffer.
        $isChanging = intdiv(12 * $number, $this->requests) % 3 === 0;
        if ($isChanging && $isDue(301)) {
            $this->application->change();
            $this->counts['rewrites']++;
        }
        if ($isChanging && $isDue(41)) {
            $this->server->connect()->send($this->application->reset)->receive() === 'reset'
                || throw $this->failure('the request that resets the cache failed');
            $this->counts['resets']++;
        }
        if ($isDue(23)) {
            $this->server->killWorker();
            $this->counts['kills']++;
            $this->collect(leave: 0, mayLose: 1);
        }
        if ($isChanging && $isDue(29) && $number < $this->requests / 2) {
            $this->server->reload();
            $this->counts['reloads']++;
            $this->collect(leave: 0, mayLose: self::WORKERS);
        }
    }

    private function collect(int $leave, int $mayLose = 0): void
    {
        while (count($this->inFlight) > $leave) {
            $number = array_key_first($this->inFlight);
            [$connection, $page, $onDisk] = $this->inFlight[$number];
            unset($this->inFlight[$number]);
            $reply = $connection->receive();
            if ($reply !== null) {
                $this->check($number, $page, $onDisk, $reply);
            } elseif ($mayLose-- === 0) {
                throw $this->failure("request $number got no reply");
            }
            $this->counts[$reply === null ? 'lost' : 'replies']++;
        }
    }

    /** @param array<string, int> $onDisk the oldest versions that the request may run */
    private function check(int $number, int $page, array $onDisk, string $text): void
    {
        $reply = json_decode($text, true) ?? throw $this->failure("request $number got: $text");
        foreach ($reply['versions'] as $file => $version) {
            if ($version < $onDisk[$file]) {
                throw $this->failure("request $number ran version $version of $file, not $onDisk[$file]");
            }
        }
        $expected = Application::expectedSums($number, $page, $reply['versions']);
        if ($reply['sums'] !== $expected) {
            throw $this->failure("request $number got $text\nexpected " . json_encode($expected));
        }
        if ($reply['status']['internal_errors'] !== 0 || !$reply['status']['enabled']) {
            throw $this->failure('a worker reports ' . json_encode($reply['status']));
        }
        $counters = $reply['status'] + $reply['status']['not_compiled'] + ['buffer_full' => 0];
        foreach ($this->peaks as $key => $peak) {
            $this->peaks[$key] = max($peak, $counters[$key]);
        }
    }

    private function measureMemory(int $quarter): void
    {
        foreach ($this->server->workers() as $worker) {
            preg_match('/^RssAnon:\s+(\d+)/m', (string) @file_get_contents("/proc/$worker/status"), $size);
            $this->memoryKib[$quarter] = max($this->memoryKib[$quarter], (int) ($size[1] ?? 0));
        }
    }

    private function failure(string $message): Failed
    {
        return new Failed("$message\nFPM's log ends:\n" . substr($this->server->log(), -1000));
    }
}
