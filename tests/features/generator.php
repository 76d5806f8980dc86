<?php

declare(strict_types=1);

use Tracejit\Cli\Outcome;
use Tracejit\Generator\Program\Generator;
use Tracejit\Generator\Runner\Failure;
use Tracejit\Generator\Runner\MemoryReport;
use Tracejit\Tests\Context;

use function Tracejit\Cli\autoload;

autoload('Tracejit\Generator', dirname(__DIR__) . '/generator');

// Runs two seeds on a PHP that does $ending, a shell command, in place of the second program.
$campaign = static function (Context $t, string $ending, string ...$more): Outcome {
    $php = $t->write('php', "#!/bin/sh\ncase \"\$*\" in *seed-2.php) $ending ;; esac\nexec '$t->php' \"\$@\"\n");
    chmod($php, 0755);
    $options = ['--php', $php, '--module', 'none', '--count', '2', '--keep', 'kept', ...$more];
    return $t->exec([$t->php, '-n', "$t->root/tests/generator/run", ...$options]);
};

// Runs programs with $needle in them until one fails, on a PHP that edits them with $sed for the module's runs.
$withFault = static function (Context $t, string $needle, string $sed): Outcome {
    if ($t->sanitized) {
        $t->skip("the check needs the engine's allocator");
    }
    $seeds = array_filter(
        range(1, 60),
        static fn (int $seed): bool => str_contains(Generator::generate($seed, PHP_VERSION_ID), $needle),
    );
    foreach ($seeds as $seed) {
        $edit = "sed -i '$sed' kept/seed-$seed.php";
        $php = $t->write('php', "#!/bin/sh\ncase \"\$*\" in *stats_file*) $edit ;; esac\nexec '$t->php' \"\$@\"\n");
        chmod($php, 0755);
        $options = ['--php', $php, '--module', $t->module, '--seed', "$seed", '--count', '1', '--keep', 'kept'];
        $outcome = $t->exec([$t->php, '-n', "$t->root/tests/generator/run", ...$options, '--no-shrink']);
        if ($outcome->status !== 0) {
            break;
        }
    }
    return $outcome;
};

$judge = static fn (string $expected, string $actual): ?Failure
    => (new MemoryReport($actual))->excessOver(new MemoryReport($expected))[0] ?? null;

return [
    'a collector that never runs by itself is found' => function (Context $t) use ($withFault): void {
        $t->contains(Failure::Growth->value, $withFault($t, 'peaks', 's/gc_enable()/gc_disable()/')->stdout);
    },
    'a collection that frees nothing is found' => function (Context $t) use ($withFault): void {
        $outcome = $withFault($t, 'unset(Alive::$marks[$this->mark])', 's/gc_collect_cycles()/0/g');
        $t->contains(Failure::Survivors->value, $outcome->stdout);
    },
    'the same objects must be alive, in any order' => function (Context $t) use ($judge): void {
        $t->same(null, $judge("alive 1 2\nalive \n", "alive 2 1\nalive \n"));
        $t->same(Failure::Survivors, $judge("alive 1 2\nalive \n", "alive 1 2\nalive 2\n"));
        $t->same(Failure::EarlyDeath, $judge("alive 1 2\n", "alive 2\n"));
    },
    'the heap may be slightly larger where the interpreter keeps much' => function (Context $t) use ($judge): void {
        $t->same(null, $judge("heap growth 1000000\n", "heap growth 1002000\n"));
        $t->same(Failure::Leak, $judge("heap growth 1000\n", "heap growth 3000\n"));
    },
    'memory may peak higher, and may grow where it does on the interpreter' => function (Context $t) use ($judge): void {
        $t->same(null, $judge("peaks 1000000 1000000\n", "peaks 2000000 2100000\n"));
        $t->same(null, $judge("peaks 1000000 2000000\n", "peaks 1000000 2000000\n"));
        $t->same(null, $judge("peaks 1000000 1000000\n", "peaks 1000000 2000000\n"));
        $t->same(Failure::Growth, $judge("peaks 1000000 1000000\n", "peaks 1000000 3000000\n"));
    },
    'a crash of the interpreter is counted apart and does not fail' => function (Context $t) use ($campaign): void {
        $outcome = $campaign($t, 'ulimit -c 0; kill -ABRT $$');
        $t->same(0, $outcome->status, $outcome->stdout);
        $t->contains('ENGINE BUG seed 2', $outcome->stdout);
        $t->contains("1 crashed PHP itself, without the JIT: seeds 2\n1 passed, 0 failed", $outcome->stdout);
        $t->true(is_file("{$t->folder()}/kept/seed-2.php"), 'the program is kept');
    },
    'a campaign stops after the failures that it was asked for' => function (Context $t) use ($campaign): void {
        $outcome = $campaign($t, 'exit 255', '--count', '5', '--jobs', '1', '--stop-after', '1');
        $t->contains('1 passed, 1 failed', $outcome->stdout);
    },
    'an invalid program fails' => function (Context $t) use ($campaign): void {
        $outcome = $campaign($t, 'exit 255');
        $t->same(1, $outcome->status, $outcome->stdout);
        $t->contains('1 passed, 1 failed', $outcome->stdout);
    },
];
