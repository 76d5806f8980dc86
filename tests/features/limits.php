<?php

declare(strict_types=1);

use Tracejit\Tests\Context;
use Tracejit\Tests\Features\LargePrograms;

require_once __DIR__ . '/support/LargePrograms.php';

// The sizes at the usual thresholds and in eager mode, which compiles each of the evaluated functions.
$limits = [
    'a function of %s lines' => [LargePrograms::longFunction(...), 20_000, 20_000],
    'a nest of %s ifs' => [LargePrograms::nestedIfs(...), 1000, 1000],
    'a nest of %s loops' => [LargePrograms::nestedLoops(...), 1000, 100],
    'a match with %s arms' => [LargePrograms::wideMatch(...), 5000, 5000],
    'a loop that evaluates %s functions' => [LargePrograms::evaluatedFunctions(...), 100_000, 3000],
    'a loop that evaluates and frees %s closures' => [LargePrograms::evaluatedClosures(...), 100_000, 3000],
];

$tests = [];
foreach (['by counts' => Context::BY_COUNTS, 'eager' => Context::EAGER] as $mode => $ini) {
    foreach ($limits as $name => [$source, $defaultSize, $eagerSize]) {
        $size = $mode === 'eager' ? $eagerSize : $defaultSize;
        $tests[sprintf("$name [$mode]", number_format($size))] =
            function (Context $t) use ($source, $size, $ini): void {
                $run = $t->matchesInterpreter($source($size), ['memory_limit' => '1G'] + $ini);
                $t->same(0, $run->status, 'the exit status');
                $t->true($run->ranCompiledCode(), 'compiled code ran');
            };
    }

    $tests["a full code buffer leaves the rest to the interpreter [$mode]"] = function (Context $t) use ($ini): void {
        $run = $t->matchesInterpreter(LargePrograms::manyHotFunctions(400), ($ini === Context::EAGER ? $ini : []) + ['tracejit.buffer_size' => '64K', 'tracejit.hot_loop' => 20, 'tracejit.hot_func' => 20]);
        $t->same([0, true], [$run->status, $run->stats['enabled']]);
        $t->true($run->ranCompiledCode() && $run->stats['code_bytes'] <= 64 << 10, 'the code that fits ran');
        $t->true(($run->stats['not_compiled']['buffer_full'] ?? 0) > 0, 'the rest is counted under buffer_full');
    };
}

return $tests;
