<?php

declare(strict_types=1);

namespace Tracejit\Soak;

use Tracejit\Tests\Failed;

/** Keeps a server's workers busy while it disturbs them, and checks every reply. */
final class Soak
{
    private const PATIENCE_SECONDS = 30;
    /** The others have to serve so many requests while a worker is stopped. */
    private const REQUESTS_WHILE_STOPPED = 400;

    /** @var array<string, int> */
    public array $counts = ['replies' => 0, 'lost' => 0, 'rewrites' => 0, 'resets' => 0, 'reloads' => 0, 'kills' => 0];
    /** @var array<string, int> by place and signal */
    public array $ambushes = [];
    /** @var array<string, int> the highest value that any worker reported */
    public array $peaks = [
        'traces_compiled' => 0, 'code_bytes' => 0, 'lasting_regions' => 0, 'invalidations' => 0, 'evictions' => 0,
        'buffer_full' => 0, 'generations' => 0,
    ];
    public readonly Memory $memory;

    /**
     * @var array<int, array{Connection|HttpConnection, int, array<string, int>, array<string, int>}> by number: its
     *     page, the oldest versions that it may run, and those on disk when it was sent
     */
    private array $inFlight = [];
    /** @var array<int, int> each stopped worker, and the count of replies at which it is let go */
    private array $stopped = [];
    /** So many of the requests in flight may have lost their workers. */
    private int $mayLose = 0;

    /** @param ?Ambush $ambush null if the workers are the threads of one process */
    public function __construct(
        private readonly Server $server,
        private readonly Application $application,
        private readonly ?Ambush $ambush,
        private readonly int $workers,
        private readonly int $requests,
    ) {
        $this->memory = new Memory($ambush === null ? $workers : 1);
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
            $this->collect(leave: $this->workers);
        }
        $this->collect(leave: 0);
        if ($crashes = $this->server->crashes()) {
            throw new Failed("the server's log has:\n" . implode("\n", $crashes));
        }
        if ($this->peaks['lasting_regions'] === 0) {
            throw new Failed('no code outlived a request');
        }
    }

    private function disturb(int $number): void
    {
        $isDue = fn (int $times): bool => ($number + 1) % max(1, intdiv($this->requests, $times)) === 0;
        if ($isDue(101)) {
            $this->memory->measure($this->server, intdiv(4 * $number, $this->requests));
        }
        if ($isDue(min(1009, intdiv($this->requests, 50) + 1)) && ($workers = $this->server->workers())) {
            // The older half is spared, so that a leak has time to show.
            $worker = $workers[mt_rand(intdiv(count($workers), 2), count($workers) - 1)];
            $this->ambush?->lay(array_rand(Ambush::PLACES), mt_rand(0, 1) ? Signal::KILL : Signal::STOP, $worker);
        }
        // Each quarter starts with changes and then calms down, or no worker would keep enough code to fill a buffer.
        $isChanging = intdiv(12 * $number, $this->requests) % 3 === 0;
        if ($isChanging && $isDue(301)) {
            $this->application->change();
            $this->counts['rewrites']++;
        }
        // Opcache restarts under the running threads of its own process, which crashes the interpreter too.
        if ($isChanging && $isDue(41) && $this->ambush !== null) {
            $connection = $this->server->connect()->send($this->application->reset);
            $this->inFlight[-$number - 1] = [$connection, -1, [], $this->application->versions];
            $this->counts['resets']++;
        }
        // Threads all end together, so they are left to grow old in the second half.
        $mayKill = $this->ambush !== null || $number < $this->requests / 2;
        if ($mayKill && $isDue(min(23, intdiv($this->requests, 300) + 1))) {
            $this->server->killWorker();
            $this->counts['kills']++;
            $this->mayLose += $this->ambush !== null ? 1 : $this->workers + 1;
            $this->collect(leave: 0);
        }
        // The second half has no reloads, so that a leak has time to show.
        if ($isChanging && $isDue(29) && $number < $this->requests / 2 && $this->server->canReload()) {
            $this->letGo(all: true);
            $this->server->reload();
            $this->counts['reloads']++;
            $this->mayLose += $this->workers;
            $this->collect(leave: 0);
        }
    }

    /** Notes new victims, and lets stopped ones go on or kills them. */
    private function letGo(bool $all): void
    {
        foreach ($this->ambush?->newVictims() ?? [] as [$worker, $place, $blow]) {
            $key = $place . ($blow === Signal::STOP ? '_stopped' : '_killed');
            $this->ambushes[$key] = ($this->ambushes[$key] ?? 0) + 1;
            $this->mayLose++;
            if ($blow === Signal::STOP) {
                $this->stopped[$worker] = $this->counts['replies'] + self::REQUESTS_WHILE_STOPPED;
            }
        }
        foreach ($this->stopped as $worker => $until) {
            $isDue = $all || $this->counts['replies'] >= $until || 2 * count($this->stopped) > $this->workers;
            // It writes to the log just before it stops.
            $state = $isDue ? Server::stateOf($worker)[0] : 'R';
            if ($state === 'T') {
                Signal::send(mt_rand(0, 3) === 0 ? Signal::KILL : Signal::CONTINUE, $worker);
                $this->mayLose++;
            }
            if (in_array($state, ['T', 'Z', ''], true)) {
                unset($this->stopped[$worker]);
            }
        }
    }

    private function collect(int $leave): void
    {
        for ($deadline = time() + self::PATIENCE_SECONDS; count($this->inFlight) > $leave;) {
            $ready = array_map(static fn (array $request): mixed => $request[0]->stream, $this->inFlight);
            stream_select($ready, $none, $none, 0, 100_000);
            $this->letGo(all: $leave === 0);
            array_map($this->receive(...), array_keys($ready));
            if (time() > $deadline) {
                throw $this->failure('the server has stalled, with ' . count($this->stopped) . ' workers stopped');
            }
        }
        $this->mayLose = $leave === 0 ? 0 : $this->mayLose;
    }

    private function receive(int $number): void
    {
        [$connection, $page, $onDisk] = $this->inFlight[$number];
        unset($this->inFlight[$number]);
        $reply = $connection->receive();
        $this->counts[$reply === null ? 'lost' : 'replies']++;
        if ($reply === null) {
            $this->letGo(all: false);
            $this->mayLose-- > 0 || throw $this->failure("request $number got no reply");
        } elseif ($number >= 0) {
            $this->check($number, $page, $onDisk, $reply);
        } elseif ($reply !== 'reset') {
            throw $this->failure("the request that resets the cache got: $reply");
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
        $status = $reply['status'];
        if ($status['internal_errors'] + $status['pool']['errors'] !== 0 || !$status['enabled']) {
            throw $this->failure('a worker reports ' . json_encode($status));
        }
        $counters = $status + $status['not_compiled'] + $status['pool'] + ['buffer_full' => 0];
        foreach ($this->peaks as $key => $peak) {
            $this->peaks[$key] = max($peak, $counters[$key]);
        }
    }

    private function failure(string $message): Failed
    {
        return new Failed("$message\nThe server's log ends:\n" . substr($this->server->log(), -1000));
    }
}
