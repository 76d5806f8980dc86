<?php

declare(strict_types=1);

namespace Tracejit\Bench;

use Tracejit\Cli\Failure;
use Tracejit\Cli\Process;
use Tracejit\Cli\TempFolder;

/** The Lua and C versions of some kernels, which show how far there is to go. */
final class Ports
{
    public const ENGINES = ['luajit', 'c'];

    private readonly TempFolder $binaries;

    public function __construct()
    {
        foreach (['luajit', 'cc'] as $program) {
            Process::find($program) ?? throw new Failure("--ports needs $program, which is not installed");
        }
        $this->binaries = new TempFolder();
    }

    public function cover(Workload $workload): bool
    {
        return is_file(self::stem($workload) . '.lua');
    }

    /** @return array<string, list<string>> by engine */
    public function commands(Workload $workload): array
    {
        $stem = self::stem($workload);
        $binary = "{$this->binaries->path}/$workload->name";
        $build = Process::run(['cc', '-O2', "$stem.c", '-lm', '-o', $binary]);
        if ($build->status !== 0) {
            throw new Failure("cannot compile $stem.c: {$build->complaint()}");
        }
        return array_combine(self::ENGINES, [['luajit', "$stem.lua"], [$binary]]);
    }

    private static function stem(Workload $workload): string
    {
        return dirname(__DIR__) . "/ports/$workload->name";
    }
}
