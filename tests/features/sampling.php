<?php

declare(strict_types=1);

use Tracejit\Tests\Context;

// Takes samples until it has enough to tell, so the machine's speed does not matter.
$program = static fn (string $alsoInLoop): string => <<<PHP
    function heavy(int \$x): int {
        for (\$step = 0; \$step < 300; \$step++) \$x = (\$x * 31 + \$step) % 1000003;
        return \$x;
    }
    function branchy(int \$x): int {
        if (\$x > 3) \$x = \$x * 37 % 1000003 * 41 % 1000033 * 43 % 1000037 * 47 % 1000039; else \$x += 5;
        if (\$x > 3) \$x = \$x * 37 % 1000003 * 41 % 1000033 * 43 % 1000037 * 47 % 1000039; else \$x += 5;
        if (\$x > 3) \$x = \$x * 37 % 1000003 * 41 % 1000033 * 43 % 1000037 * 47 % 1000039; else \$x += 5;
        return \$x;
    }
    function batch(int \$x): int {
        for (\$i = 0; \$i < 20000; \$i++) {
            \$x = \$GLOBALS['argc'] > 1 ? heavy(\$x) : branchy(\$x);
            $alsoInLoop
        }
        return \$x;
    }
    \$profiler = new ExcimerProfiler;
    \$profiler->setPeriod(0.001);
    \$profiler->start();
    for (\$x = 1; count(\$profiler->getLog()) < 200;) \$x = batch(\$x);
    \$profiler->stop();
    // Excimer crashes, on the interpreter too, if a timer's thread is still on its way when the profiler is freed.
    usleep(300000);
    \$inCallee = 0;
    foreach (\$profiler->getLog() as \$sample) {
        \$inCallee += (int) in_array(\$sample->getTrace()[0]['function'] ?? '', ['heavy', 'branchy']);
    }
    echo \$inCallee / count(\$profiler->getLog());
    PHP;

$cases = [
    'an inlined function without loops' => ['', []],
    'an inlined function before a call to the engine' => ['error_reporting();', []],
    'an inlined function with a loop' => ['', ['heavy']],
];

$tests = [];
foreach ($cases as $case => [$alsoInLoop, $arguments]) {
    $tests["Excimer's samples fall in $case"] = function (Context $t) use ($program, $alsoInLoop, $arguments): void {
        $excimer = trim($t->exec([$t->phpConfig(), '--extension-dir'])->stdout) . '/excimer.so';
        if (!is_file($excimer)) {
            $t->skip('Excimer is not installed for this PHP');
        }
        $run = $t->run($program($alsoInLoop), ['extension' => $excimer], $arguments);
        $t->true($run->ranCompiledCode(), 'compiled code ran');
        $t->true((float) $run->stdout > 0.25, "the callee's share, {$run->stdout}, is large");
    };
}
return $tests;
