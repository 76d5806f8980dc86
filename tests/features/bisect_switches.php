<?php

declare(strict_types=1);

use Tracejit\Tests\Context;
use Tracejit\Tests\Run;

$threeLoops = <<<'PHP'
    namespace App;
    function first() { for ($i = $sum = 0; $i < 1000; $i++) $sum += $i; return $sum; }
    function second() { for ($i = $sum = 0; $i < 1000; $i++) $sum ^= $i; return $sum; }
    class Third { static function run() { for ($i = $sum = 0; $i < 1000; $i++) $sum -= $i; return $sum; } }
    echo first(), second(), Third::run();
    PHP;

/** @return list<string> the function of each compilation */
$compiled = static function (Run $run): array {
    preg_match_all('/^tracejit: region \d+ (\S+)/m', $run->stderr, $regions);
    return $regions[1];
};
$listed = ['tracejit.dump' => 'regions'];
$all = ['App\first', 'App\second', 'App\Third::run'];

return [
    'max_traces keeps the first regions' => function (Context $t) use ($threeLoops, $compiled, $listed, $all): void {
        foreach ([0, 1, 2, 3] as $most) {
            $run = $t->matchesInterpreter($threeLoops, ['tracejit.max_traces' => $most] + $listed);
            $t->same(array_slice($all, 0, $most), $compiled($run));
            $t->same(3 - $most, $run->stats['not_compiled']['max_traces'] ?? 0, 'the number refused');
        }
    },

    'skip_traces keeps the numbering, and runs only the later regions' =>
        function (Context $t) use ($threeLoops, $compiled, $listed, $all): void {
            foreach ([1, 2, 3] as $skipped) {
                $run = $t->matchesInterpreter($threeLoops, ['tracejit.skip_traces' => $skipped] + $listed);
                $t->same($all, $compiled($run));
                $t->same(3 - $skipped, $run->stats['regions_entered'], 'the number that ran');
                $t->same(['skip_traces' => $skipped], $run->stats['not_compiled']);
            }
        },

    'max_traces and skip_traces single out one region' => function (Context $t) use ($threeLoops): void {
        $stats = $t->matchesInterpreter($threeLoops, ['tracejit.max_traces' => 2, 'tracejit.skip_traces' => 1])->stats;
        $t->same([2, 1], [$stats['traces_compiled'], $stats['regions_entered']]);
    },

    'exclude takes functions, methods and files' => function (Context $t) use ($threeLoops, $compiled, $listed): void {
        $cases = [
            'App\first' => ['App\second', 'App\Third::run'],
            '*second,*Third::*' => ['App\first'],
            'first' => ['App\first', 'App\second', 'App\Third::run'],
            '*/script-*.php' => [],
        ];
        foreach ($cases as $patterns => $expected) {
            $run = $t->matchesInterpreter($threeLoops, ['tracejit.exclude' => $patterns] + $listed);
            $t->same($expected, $compiled($run), "what is compiled without $patterns");
            $t->same(3 - count($expected), $run->stats['not_compiled']['excluded'] ?? 0, 'the number excluded');
        }
    },

    'an excluded function is not inlined either' => function (Context $t): void {
        $source = 'function half($x) { return $x * 0.5; } for ($i = 0; $i < 2000; $i++) $y = half($i); echo $y;';
        $dump = ['tracejit.dump' => 'ir'];
        $t->contains('fmul', $t->run($source, $dump)->stderr);
        $run = $t->matchesInterpreter($source, $dump + ['tracejit.exclude' => 'half']);
        $t->true($run->ranCompiledCode(), 'its caller is compiled');
        $t->lacks('fmul', $run->stderr);
    },

    'switching a pass off changes the code and not the result' => function (Context $t): void {
        $source = <<<'PHP'
            class Box { public $count = 0; }
            function twice($x) { return $x * 2; }
            function leaf(Box $box, array $values) {
                for ($i = $sum = 0; $i < 1000; $i++) {
                    $sum += twice($i) % 7 + abs($i - 500) + $values[$i & 3] + $values[$i & 3];
                    $sum += $i & 1 ? 3 : 5;
                    $pair = [$i, $sum];
                    $sum += $pair[0];
                    $pair = null;
                    $box->count = 1;
                    $box->count = 2;
                }
                return $sum;
            }
            function nest(array $values, int $n) {
                for ($i = $sum = 0; $i < $n; $i++) {
                    $sum += $values[1] + $n * 3;
                    for ($j = 0; $j < 3; $j++) $sum += $values[$j];
                }
                return $sum;
            }
            echo leaf(new Box(), [1, 2, 3, 4]), ' ', nest(range(1, 4), 10000);
            PHP;
        $withoutAddresses = static fn (Run $run): string => preg_replace('/0x\w+|\d{9,}/', '', $run->stderr);
        $dump = ['tracejit.dump' => 'ir'];
        $usual = $t->matchesInterpreter($source, $dump);
        $t->same($withoutAddresses($usual), $withoutAddresses($t->run($source, $dump)), 'the IR of a second run');
        $idle = [];
        foreach ([...$usual->stats['passes'], implode(',', $usual->stats['passes'])] as $passes) {
            $run = $t->run($source, $dump + ['tracejit.disable_passes' => $passes]);
            $t->same([$usual->stdout, true], [$run->stdout, $run->ranCompiledCode()], "the result without $passes");
            if ($withoutAddresses($run) === $withoutAddresses($usual)) {
                $idle[] = $passes;
            }
        }
        // Lowering borrows what this program copies, which leaves no counts to cancel.
        $t->same([], array_values(array_diff($idle, ['refcounts'])), 'the list of switches that changed nothing');
    },
];
