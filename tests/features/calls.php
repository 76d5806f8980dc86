<?php

declare(strict_types=1);

use Tracejit\Tests\Context;
use Tracejit\Tests\Features\IrDump;

require_once __DIR__ . '/support/IrDump.php';

$tests = [];

$smallCallees = [
    'function' => ['function twice(int $x): int { return $x * 2; }', 'twice($i)'],
    'function that calls another' => ['function g($x) { return h($x) + 1; } function h($x) { return -$x; }', 'g($i)'],
    'method' => ['', '$box->scaled($i)'],
    'static method' => ['', 'Box::half($i)'],
];
foreach ($smallCallees as $kind => [$declaration, $call]) {
    $tests["a small $kind leaves no call and no frame stores"] = function (Context $t) use ($declaration, $call): void {
        $run = $t->matchesInterpreter($declaration . '
            class Box {
                private int $factor = 3;
                function scaled(int $x): int { return $x * $this->factor; }
                static function half(int $x, int $shift = 1): int { return $x >> $shift; }
            }
            function f(Box $box) { for ($i = $sum = 0; $i < 2000; $i++) $sum += ' . $call . '; return $sum; }
            echo f(new Box());', ['tracejit.dump' => 'ir']);
        $body = IrDump::of('f', $run->stderr)->steadyBody();
        $t->lacks('store', $body);
        $t->lacks('call', $body);
    };
}

$descents = [
    'on the main stack' => 'echo down(100000), " ", down(100000);',
    'in a fiber' => '$fiber = new Fiber(function () { echo down(100000), " ", down(100000); });
        for ($fiber->start(); !$fiber->isTerminated(); $fiber->resume());',
];
foreach ($descents as $place => $descent) {
    $tests["recursion goes 100,000 levels deep $place"] = function (Context $t) use ($descent): void {
        $source = 'function down(int $n): int {
                if ($n > 0) return down($n - 1) + 1;
                if (Fiber::getCurrent()) Fiber::suspend();
                return 0;
            }
            for ($i = 0; $i < 100; $i++) down(10);' . $descent;
        foreach ([[], Context::EAGER] as $ini) {
            $run = $t->run($source, $ini);
            $t->same('100000 100000', $run->stdout);
            $t->true($run->ranCompiledCode(), 'compiled code ran');
        }
    };
}

// Each construct does this work at least once a round. What surrounds it has too few oplines to make up the count.
$work = '$sum = (($sum + $i) * 3 + ($i >> 1) - ($i & 5) + ($i ^ 9)) & 0xffff;';
$workOplines = 10;
$constructs = [
    'a try block' => "for (\$i = 0; \$i < \$rounds; \$i++) try { $work } catch (Exception) {}",
    'a catch block' => "for (\$i = 0; \$i < \$rounds; \$i++) try { throw new Error(); } catch (Error) { $work }",
    'a finally block' => "for (\$i = 0; \$i < \$rounds; \$i++) try { if (\$i & 1) continue; } finally { $work }",
    'a generator' => "\$values = function () use (\$rounds, \$sum) {
            for (\$i = 0; \$i < \$rounds; \$i++) { $work yield \$sum; }
        };
        foreach (\$values() as \$sum);",
    'code from eval()' => "eval('for (\$i = 0; \$i < \$rounds; \$i++) $work');",
    'a callback of array_map()' =>
        "\$sum = array_sum(array_map(function (\$i) use (\$sum) { $work return \$sum; }, range(1, \$rounds)));",
    'a callback of array_filter()' =>
        "\$sum = count(array_filter(range(1, \$rounds), function (\$i) use (\$sum) { $work return \$sum & 2; }));",
    'a callback of usort()' => "\$values = range(1, \$rounds);
        usort(\$values, function (\$i, \$sum) { \$order = \$sum - \$i; $work return \$order; });
        \$sum = \$values[0];",
];
foreach ($constructs as $construct => $statements) {
    $tests["$construct runs compiled"] = function (Context $t) use ($statements, $workOplines): void {
        $source = "function f(\$rounds) { \$sum = 0; $statements return \$sum; } echo f((int) \$argv[1]);";
        $count = ['tracejit.count_oplines' => 1];
        $short = $t->run($source, $count, ['2000'])->stats;
        $long = $t->matchesInterpreter($source, $count, ['4000'])->stats;
        $native = static fn (array $stats): int => $stats['compiled_oplines'] - array_sum($stats['engine_calls']);
        $added = $native($long) - $native($short);
        $t->true($added >= 2000 * $workOplines, "2,000 more rounds run natively ($added oplines did)");
    };
}

return $tests + [
    'a site with many receivers does not keep recompiling' => function (Context $t): void {
        $source = <<<'PHP'
            for ($n = 0; $n < 60; $n++) {
                $members = "public \$size = $n; function area(\$x) { return \$x + $n; }";
                $objects[] = eval("return new class { $members };");
            }
            function f(array $objects, int $rounds) {
                for ($i = $sum = 0; $i < $rounds; $i++) {
                    $object = $objects[$i % min(60, 1 + intdiv($i, 500))];
                    $sum += $object->area($i) + $object->size;
                }
                return $sum;
            }
            echo f($objects, (int) $argv[1]);
            PHP;
        $short = $t->run($source, Context::BY_COUNTS, ['60000'])->stats;
        $long = $t->matchesInterpreter($source, ['tracejit.dump' => 'regions'] + Context::BY_COUNTS, ['120000']);
        $compilations = preg_match_all('/^tracejit: region \d+ f /m', $long->stderr);
        $t->true($compilations >= 1 && $compilations <= 8, "60 classes, met one by one, cost few ($compilations)");
        $t->same($short['traces_compiled'], $long->stats['traces_compiled'], 'the compilations of a longer run');
        $t->same($short['exits_taken'], $long->stats['exits_taken'], 'the exits of a longer run');
    },

    'a disabled built-in stays undefined' => function (Context $t): void {
        $run = $t->matchesInterpreter(<<<'PHP'
            for ($i = $errors = 0; $i < 1000; $i++) {
                try { abs($i); } catch (Error) { $errors++; }
                try { strlen("$i"); } catch (Error) { $errors++; }
            }
            echo $errors;
            PHP, ['disable_functions' => 'abs,strlen']);
        $t->same(['2000', true], [$run->stdout, $run->ranCompiledCode()]);
    },

    "a function that takes a disabled built-in's name is the one called" => function (Context $t): void {
        $run = $t->matchesInterpreter(<<<'PHP'
            function abs($x) { return 1; }
            function max($x, $y) { return 2; }
            for ($i = $sum = 0; $i < 1000; $i++) $sum += abs($i) + max($i, 7);
            echo $sum;
            PHP, ['disable_functions' => 'abs,max']);
        $t->same(['3000', true], [$run->stdout, $run->ranCompiledCode()]);
    },
];
