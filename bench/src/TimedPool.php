<?php

declare(strict_types=1);

namespace Tracejit\Bench;

use Tracejit\Cli\Failure;
use Tracejit\Cli\TempFolder;
use Tracejit\Soak\Connection;
use Tracejit\Soak\Server;

/** An FPM pool on one engine, with a client for each worker. */
final class TimedPool
{
    /** The unit of the times in /proc/PID/stat. */
    private const MILLISECONDS_PER_TICK = 10;

    private int $sent = 0;
    /** @var list<float> */
    private array $latencies = [];

    public function __construct(
        private readonly string $engine,
        private readonly Server $server,
        private readonly Pages $pages,
        private readonly int $clients,
    ) {
    }

    /** Requests the next pages, and gives the milliseconds of CPU time that the server spent on them. */
    public function serve(int $requests): float
    {
        $before = $this->cpuMilliseconds();
        $waiting = [];
        for ($end = $this->sent + $requests; $waiting || $this->sent < $end;) {
            while ($this->sent < $end && count($waiting) < $this->clients) {
                $waiting[$this->sent] = [$connection = $this->connect(), hrtime(true)];
                $this->pages->request($connection, $this->sent++);
            }
            $ready = array_map(static fn (array $request): mixed => $request[0]->stream, $waiting);
            $none = null;
            if (!stream_select($ready, $none, $none, 60)) {
                throw new Failure("$this->engine has stopped replying");
            }
            foreach (array_intersect_key($waiting, $ready) as $number => [$connection, $start]) {
                $this->pages->check($this->engine, $number, $connection->receive());
                $this->latencies[] = (hrtime(true) - $start) / 1e6;
                unset($waiting[$number]);
            }
        }
        foreach ($this->server->crashes() as $line) {
            throw new Failure("$this->engine: $line");
        }
        return $this->cpuMilliseconds() - $before;
    }

    /** In milliseconds. The first request of each client fills opcache, and is left out. */
    public function latencyAt99thPercentile(): float
    {
        $latencies = array_slice($this->latencies, $this->clients) ?: $this->latencies;
        sort($latencies);
        return $latencies[intdiv(99 * count($latencies), 100)];
    }

    /** The mean proportional set size. */
    public function mibPerWorker(): float
    {
        $sizes = [];
        foreach ($this->server->workers() as $worker) {
            if (preg_match('/^Pss:\s+(\d+)/m', (string) @file_get_contents("/proc/$worker/smaps_rollup"), $size)) {
                $sizes[] = (int) $size[1];
            }
        }
        return array_sum($sizes) / max(1, count($sizes)) / 1024;
    }

    /** @return array{regions: int, compile_seconds: float, code_bytes: int, memory_bytes: int} */
    public function status(): array
    {
        $folder = new TempFolder();
        $script = $folder->write('status.php', '<?php echo json_encode(tracejit_status()["pool"]);');
        return json_decode((string) $this->connect()->send($script)->receive(), true, flags: JSON_THROW_ON_ERROR);
    }

    private function connect(): Connection
    {
        $connection = $this->server->connect();
        return $connection instanceof Connection ? $connection : throw new Failure('the server is not an FPM');
    }

    /** Of the master and all its workers, living or ended. */
    private function cpuMilliseconds(): float
    {
        // A worker that ends during a look would be missed, or counted twice.
        do {
            $workers = $this->server->workers();
            $state = Server::stateOf($this->server->pid);
            $total = ((int) $state[13] + (int) $state[14]) * self::MILLISECONDS_PER_TICK;
            foreach ([$this->server->pid, ...$workers] as $process) {
                $total += (int) @file_get_contents("/proc/$process/schedstat") / 1e6;
            }
        } while ($workers !== $this->server->workers());
        return $total;
    }
}
