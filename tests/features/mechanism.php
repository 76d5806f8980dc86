<?php

declare(strict_types=1);

use Tracejit\Tests\Context;
use Tracejit\Tests\Features\IrDump;

require_once __DIR__ . '/support/IrDump.php';

$steadyBody = static fn (Context $t, string $source): string
    => IrDump::of('f', $t->matchesInterpreter($source, ['tracejit.dump' => 'ir'])->stderr)->steadyBody();

/** Joins copies of a template, with each # replaced by the copy's number. */
$repeat = static fn (int $count, string $template): string
    => implode(' ', array_map(static fn (int $n): string => str_replace('#', "$n", $template), range(1, $count)));

$modes = [[], Context::EAGER, ['tracejit.stress_exits' => 7]];

$tests = [];

$loops = [
    'an int' => ['$x = 1', '$x = ($x + $i * $step) & 0xffff', '3', 'mul'],
    'a float' => ['$x = 1.0', '$x = $x * 0.5 + $step', '0.25', 'fmul'],
];
foreach ($loops as $kind => [$start, $update, $step, $op]) {
    $source = "function f(\$n, \$step) { $start; for (\$i = 0; \$i < \$n; \$i++) $update; return \$x; }
        echo f(2000, $step);";
    $tests["the steady body of $kind loop stores nothing and loads no local"] =
        function (Context $t) use ($steadyBody, $source, $op): void {
            $body = $steadyBody($t, $source);
            $t->contains("= $op", $body);
            $t->lacks('store', $body);
            $t->lacks('[frame', $body);
        };
}

return $tests + [
    'the steady body of a dot product guards only its elements' => function (Context $t) use ($steadyBody): void {
        $body = $steadyBody($t, 'function f(array $left, array $right, int $count, int $row) {
                for ($sum = 0.0, $k = 0; $k < $count; $k++) $sum += $left[$row + $k] * $right[$k];
                return $sum;
            }
            echo f(range(0.5, 3000), range(0.5, 2000), 2000, 1000);');
        $t->contains('= fmul', $body);
        $t->same([2, 2], [substr_count($body, ' exit '), preg_match_all('/guard.eq %\d+, 5 /', $body)]);
    },

    'a loop that assigns one of ten locals has one phi' => function (Context $t) use ($steadyBody, $repeat): void {
        $body = $steadyBody($t, "function f({$repeat(9, '$v#,')}) {
                for (\$i = 0; \$i < 100000; \$i += {$repeat(9, '$v# +')} 0);
                return \$i;
            }
            echo f({$repeat(9, '#,')});");
        $t->same(1, substr_count($body, '= phi'), 'the number of phis');
        $t->matches('/= phi .* \$i$/m', $body);
    },

    'a slot that held a string has the tag of its int at exits and in handlers' =>
        function (Context $t) use ($modes): void {
            $source = <<<'PHP'
                function f(array $steps) {
                    $seen = [];
                    foreach ($steps as $i => $step) {
                        $slot = "text $i";
                        $length = strlen($slot);
                        $slot = $length + $i;
                        $sum = $i + $step;                           // a guard fails
                        $product = $i * $step;                       // it overflows
                        if ($i === 2500) $seen[] = gettype($slot);   // a path that was never recorded
                        if ($i % 3 === 0) $seen[] = gettype(compact('slot')['slot']);
                        $name = 'slot';
                        $seen[] = gettype($$name);
                    }
                    return array_count_values($seen);
                }
                echo json_encode(f(array_replace(range(0, 2999), [1500 => 0.5, 2000 => PHP_INT_MAX])));
                PHP;
            // With no variable variables, nothing but an exit or a call makes the compiler store the slot.
            $private = <<<'PHP'
                function f(array $steps) {
                    $ints = 0;
                    foreach ($steps as $i => $step) {
                        $slot = "text $i";
                        $slot = strlen($slot) + $i;
                        $product = $i * $step;
                        if ($i === 2500) $product = 0;
                        $ints += (int) (json_encode($slot) === (string) (strlen("text $i") + $i));
                    }
                    return $ints;
                }
                echo f(array_replace(range(0, 2999), [1500 => 0.5, 2000 => PHP_INT_MAX]));
                PHP;
            foreach ($modes as $ini) {
                foreach ([[$source, '{"integer":4001}'], [$private, '3000']] as [$program, $expected]) {
                    $run = $t->run($program, $ini);
                    $t->same($expected, $run->stdout);
                    $t->true($run->stats['exits_taken'] >= 3, 'exits were taken');
                }
            }
        },

    'unpredictable ifs stay in compiled code, whose size is linear in their number' =>
        function (Context $t) use ($repeat): void {
            $sizes = [];
            foreach ([6, 12, 24] as $count) {
                $ifs = $repeat($count, 'if ($bits >> # & 16) { $a = ($a * 3 + #) & 0xffff; } else { $b += $a; }');
                $run = $t->matchesInterpreter("function f() {
                        for (\$i = \$a = \$b = \$bits = 0; \$i < 50000; \$i++) {
                            \$bits = (\$bits * 1103515245 + 12345) & 0x7fffffff;
                            $ifs
                        }
                        return \"\$a \$b\";
                    }
                    echo f();", ['tracejit.disable_passes' => 'peel']);
                $t->true($run->ranCompiledCode(), 'compiled code ran');
                $t->true($run->stats['exits_taken'] < 500, "$count ifs exit in under 1% of the iterations");
                $t->true($run->stats['traces_compiled'] <= 3, "$count ifs need at most three compilations");
                $sizes[$count] = $run->stats['code_bytes'] / $run->stats['traces_compiled'];
            }
            $growth = ($sizes[24] - $sizes[12]) / ($sizes[12] - $sizes[6]);
            $t->true($growth > 1.5 && $growth < 2.5, 'twice the ifs add twice the bytes: ' . json_encode($sizes));
        },

    '20 ints and 20 floats stay right across calls and at an exit' =>
        function (Context $t) use ($repeat, $modes): void {
            $calls = ['sin($x1)', 'crc32("$i")', 'depth($i & 3)', 'count(range(0, $i & 3))'];
            $source = 'function depth($n) { return $n ? depth($n - 1) + 1.5 : 0.5; }';
            foreach ($calls as $number => $call) {
                $source .= "function f$number() {
                        {$repeat(20, '$n# = #; $x# = #.5;')}
                        for (\$i = \$sum = 0; \$i < 1500; \$i++) {
                            {$repeat(20, '$n# = ($n# * 3 + $i) & 0xffffff; $x# = $x# * 0.75 + $n#;')}
                            \$sum += $call;
                            if (\$i === 1000) var_dump({$repeat(20, '$n#, $x#,')});
                            {$repeat(20, '$n# ^= #; $x# -= #;')}
                        }
                        var_dump(\$sum, {$repeat(20, '$n#, $x#,')});
                    }
                    f$number();";
            }
            foreach ($modes as $ini) {
                $t->true($t->matchesInterpreter($source, $ini)->stats['exits_taken'] >= count($calls), 'each exits');
            }
        },

    'no memory is writable and executable at once' => function (Context $t): void {
        $run = $t->run(<<<'PHP'
            $permissions = [];
            for ($round = 0; $round < 20; $round++) {
                eval("for (\$i = 0; \$i < 10; \$i++) \$sum = \$i + $round;");
                foreach (file('/proc/self/maps') as $mapping) $permissions[substr(strstr($mapping, ' '), 1, 3)] = 1;
            }
            echo implode(' ', array_keys($permissions));
            PHP, Context::EAGER);
        $t->true($run->stats['traces_compiled'] >= 20, 'code was written between the looks');
        $t->contains('r-x', $run->stdout);
        $t->lacks('wx', $run->stdout);
    },
];
