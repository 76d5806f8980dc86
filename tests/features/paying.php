<?php

declare(strict_types=1);

use Tracejit\Tests\Context;

// This makes the program too large to get anything on credit.
$large = 'eval("function large(\$x) {" . str_repeat("\$x = \$x * 3 % 7;", 9000) . "}");';
$shortLoops = '
    for ($code = "", $k = 0; $k < 1500; $k++) {
        $code .= "for (\$i = 0; \$i < 1500; \$i++) \$sum = (\$sum + \$i * $k) & 0xffff;";
    }
    eval("function run(\$sum) { $code return \$sum; }");
    echo run(0);';

return [
    'loops that end before they would pay are left alone' => function (Context $t) use ($shortLoops): void {
        $stats = $t->matchesInterpreter($shortLoops)->stats;
        $t->true($stats['traces_compiled'] < 20, "few of them are compiled ($stats[traces_compiled])");
    },

    'a threshold that is set is obeyed, even the usual one' => function (Context $t) use ($shortLoops): void {
        $configured = $t->matchesInterpreter($shortLoops, ['tracejit.hot_loop' => 200])->stats;
        $t->true($configured['regions_entered'] >= 1500, 'all are compiled');
        $set = $t->matchesInterpreter('ini_set("tracejit.hot_loop", "200");' . $shortLoops)->stats;
        $t->true($set['regions_entered'] >= 1500, 'all are compiled after ini_set()');
    },

    'a copy of all the settings sets only the thresholds that differ' => function (Context $t) use ($shortLoops): void {
        $defaults = json_decode($t->run('echo json_encode(ini_get_all("tracejit", false));')->stdout, true);
        $copy = array_diff_key($defaults, ['tracejit.stats_file' => null]);
        $restarted = $t->matchesInterpreter($shortLoops, $copy)->stats;
        $t->true($restarted['traces_compiled'] < 20, "few are compiled after a restart ($restarted[traces_compiled])");
        $setAll = 'foreach (ini_get_all(null, false) as $name => $value) @ini_set($name, (string) $value);';
        $isolated = $t->matchesInterpreter($setAll . $shortLoops)->stats;
        $t->true($isolated['traces_compiled'] < 20, "few are compiled after ini_set() ($isolated[traces_compiled])");
        $chosen = $t->matchesInterpreter($shortLoops, ['tracejit.hot_loop' => 201] + $copy)->stats;
        $t->true($chosen['regions_entered'] >= 1500, 'all are compiled with another threshold');
    },

    'a tangle of gotos is left alone, but for a tight loop in it' => function (Context $t): void {
        $stats = $t->matchesInterpreter('
            for ($code = "", $k = 0; $k < 60; $k++) {
                [$one, $other] = [($k * 7 + 3) % 60, ($k * 23 + 11) % 60];
                $code .= "s$k: if (++\$n > 900000) return \$t; \$t += $k; if (\$n % 7 < 3) goto s$one; goto s$other;";
            }
            $tight = "if (\$n > 800000) for (\$i = 0; \$i < 20; \$i++) \$t ^= \$i;";
            eval("function scan() { \$n = \$t = 0; " . str_replace("s40:", "s40: $tight", $code) . "}");
            echo scan();')->stats;
        $t->true($stats['not_compiled']['tangled'] > 0, 'the tangle is reported');
        $t->true($stats['regions_entered'] > 0, 'the tight loop is compiled');
    },

    'functions that only call helpers are left alone once the code is large' => function (Context $t): void {
        $stats = $t->matchesInterpreter('
            for ($k = 0; $k < 300; $k++) {
                for ($body = "", $j = 0; $j < 5; $j++) $body .= "\$o[\"k$j\"] = strlen(\$a . $j) + (\$o[0] ?? $k);";
                eval("function f$k(\$a, \$o) { $body return \$o[\"k0\"]; }");
            }
            for ($round = $sum = 0; $round < 9000; $round++) for ($k = 0; $k < 300; $k++) $sum += ("f$k")("x", []);
            echo $sum;')->stats;
        $t->true($stats['regions_entered'] > 20, "the first are compiled ($stats[regions_entered])");
        $t->true($stats['traces_compiled'] < 250, "not all are ($stats[traces_compiled])");
    },

    'a loop that goes on is compiled, however large the program' => function (Context $t) use ($large): void {
        $source = $large . 'for ($i = $sum = 0; $i < 1000000; $i++) $sum += $i % 7; echo $sum;';
        $stats = $t->matchesInterpreter($source, ['tracejit.count_oplines' => 1])->stats;
        $t->true($stats['compiled_oplines'] > 3_000_000, 'most of it runs compiled');
    },

    'what compiled code saves pays for compiling more' => function (Context $t) use ($large): void {
        $source = $large . '
            for ($i = $sum = 0; $i < $argv[1]; $i++) for ($j = 0; $j < 9; $j++) $sum += $i % 7 + $j;
            for ($k = 0; $k < 100; $k++) {
                eval("function f$k(\$x) { for (\$i = 0; \$i < 9000; \$i++) \$x = (\$x + \$i) & 255; return \$x; }");
                echo "f$k"($k);
            }';
        [$poor, $rich] = [$t->matchesInterpreter($source, [], ['0']), $t->matchesInterpreter($source, [], ['2000000'])];
        $counts = [$poor->stats['traces_compiled'], $rich->stats['traces_compiled']];
        $t->true($counts[1] > 2 * $counts[0] + 10, 'more is compiled after a gain: ' . json_encode($counts));
    },

    'code that keeps leaving goes back to the interpreter' => function (Context $t): void {
        $stats = $t->matchesInterpreter('
            function f() { for ($i = 0; $i < 300000; $i++) { try { throw new Exception(); } catch (Exception) {} } }
            f();')->stats;
        $t->true($stats['regions_entered'] > 0 && ($stats['not_compiled']['loses'] ?? 0) > 0, 'it was withdrawn');
        $t->true($stats['exits_taken'] < 60_000, "most rounds take no exit ($stats[exits_taken])");
    },

    'one class after another from the same source is not compiled each time' => function (Context $t): void {
        $stats = $t->matchesInterpreter('
            function drive($o) { for ($i = $sum = 0; $i < 4000; $i++) $sum += $o->step($i); return $sum; }
            for ($n = $total = 0; $n < 400; $n++) {
                eval("class M$n { function step(\$i) { return (\$i + $n) & 7; } }");
                $total += drive(new ("M$n"));
            }
            echo $total;')->stats;
        $t->true($stats['regions_entered'] > 0 && $stats['traces_compiled'] < 80, 'few are compiled');
    },

    'a run repeats its decisions' => function (Context $t) use ($large): void {
        $source = $large . '
            for ($k = 0; $k < 40; $k++) {
                eval("function f$k(\$x) { for (\$i = 0; \$i < $k * 40; \$i++) \$x += \$i % 3; return \$x; }");
            }
            for ($round = $sum = 0; $round < 400; $round++) for ($k = 0; $k < 40; $k++) $sum += "f$k"($round);
            echo $sum;';
        $regions = static fn (): string => $t->matchesInterpreter($source, ['tracejit.dump' => 'regions'])->stderr;
        $first = $regions();
        $t->contains('tracejit: region 9 ', $first);
        $t->same($first, $regions(), 'the regions of a second run');
    },
];
