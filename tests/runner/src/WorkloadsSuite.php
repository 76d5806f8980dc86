<?php

declare(strict_types=1);

namespace Tracejit\Tests;

use Tracejit\Bench\Workload;

/** The benchmarks give the right result: they are the largest real programs at hand. */
final class WorkloadsSuite implements Suite
{
    private const SCALE = '0.01';

    public function tests(Target $target): iterable
    {
        $target = $target->on($target->php->withExtensions(Workload::EXTENSIONS));
        foreach (['kernels', 'libraries', 'web', 'demo.php'] as $group) {
            foreach (Workload::find(dirname(__DIR__, 3) . "/bench/$group") as $workload) {
                if ($obstacle = $workload->obstacle($target->php)) {
                    yield $workload->name => static fn () => throw new Skipped($obstacle);
                    continue;
                }
                $comparison = new Comparison($target, ['-d', 'memory_limit=1G', $workload->path, self::SCALE]);
                yield "$workload->name runs" => static function () use ($comparison): void {
                    $outcome = $comparison->expected(Mode::Eager);
                    if ($outcome->status !== 0) {
                        throw new Failed("it fails on the interpreter: {$outcome->complaint()}");
                    }
                };
                yield from $comparison->tests($workload->name, [Mode::Eager, Mode::Stress]);
            }
        }
    }
}
