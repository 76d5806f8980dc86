<?php

declare(strict_types=1);

namespace Tracejit\Bench;

use Tracejit\Cli\Failure;
use Tracejit\Cli\Ini;
use Tracejit\Cli\Outcome;
use Tracejit\Cli\Php;
use Tracejit\Cli\Process;
use Tracejit\Cli\TempFolder;

/** Counts a workload's oplines in two runs: all of them on the interpreter, and the compiled ones under tracejit. */
final class OplineCounter
{
    private readonly TempFolder $folder;
    private readonly string $extension;

    public function __construct(private readonly Php $php, private readonly bool $opcache)
    {
        $this->folder = new TempFolder();
        $this->extension = "{$this->folder->path}/opline_counter.so";
        $besidePhp = preg_replace('~/php([^/]*)$~', '/php-config$1', realpath($php->binary()));
        $includes = self::succeed([is_file($besidePhp) ? $besidePhp : 'php-config', '--includes'])->stdout;
        self::succeed([
            'cc', '-O2', '-shared', '-fPIC', '-D_GNU_SOURCE', ...explode(' ', trim($includes)),
            dirname(__DIR__) . '/support/opline_counter.c', '-o', $this->extension,
        ]);
    }

    public function count(Workload $workload, float $scale): OplineCounts
    {
        $script = ['-d', 'memory_limit=1G', $workload->path, (string) $scale];
        $counting = Ini::arguments(['extension' => $this->extension]);
        $interpreted = self::succeed([...$this->php->interpreter($this->opcache), ...$counting, ...$script]);
        if (!preg_match('/^executed oplines: (\d+)$/m', $interpreted->stderr, $executed)) {
            throw new Failure("the opline counter does not load; is there a php-config for {$this->php->binary()}?");
        }

        $statsFile = "{$this->folder->path}/stats.json";
        $counting = Ini::arguments(['tracejit.count_oplines' => 1, 'tracejit.stats_file' => $statsFile]);
        $compiled = self::succeed([...$this->php->tracejit($this->opcache), ...$counting, ...$script]);
        if ($compiled->stdout !== $interpreted->stdout) {
            throw new Failure("$workload->name prints something else under tracejit than on the interpreter");
        }
        $stats = json_decode(file_get_contents($statsFile), true, flags: JSON_THROW_ON_ERROR);
        $isCounted = static fn (string $opcode): bool => !str_starts_with($opcode, 'RECV');
        return new OplineCounts(
            (int) $executed[1],
            $stats['compiled_oplines'] ?? 0,
            array_filter($stats['engine_calls'] ?? [], $isCounted, ARRAY_FILTER_USE_KEY),
        );
    }

    /** @param list<string> $command */
    private static function succeed(array $command): Outcome
    {
        $outcome = Process::run($command);
        return $outcome->status === 0 ? $outcome : throw new Failure("$command[0] failed: {$outcome->complaint()}");
    }
}
