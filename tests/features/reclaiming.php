<?php

declare(strict_types=1);

use Tracejit\Tests\Context;
use Tracejit\Tests\Features\Site;

require_once __DIR__ . '/support/Site.php';

/** Functions job0() and up, of which a buffer of 64K holds a few dozen. */
$jobs = static function (int $count): string {
    $source = '';
    for ($n = 0; $n < $count; $n++) {
        $source .= "function job$n(\$rounds) {
            for (\$i = \$sum = 0; \$i < \$rounds; \$i++) {
                \$row = ['id' => \$i, 'name' => \"job\$i\", 'parts' => [\$i % 7, $n]];
                \$sum += strlen(\$row['name']) + \$row['parts'][0] * \$row['parts'][1];
            }
            return \$sum;
        }\n";
    }
    return $source;
};
$small = ['tracejit.buffer_size' => '64K'];

return [
    'the code of freed closures is given back before the buffer is full' => function (Context $t): void {
        $source = static fn (int $count): string => '
            for ($n = $total = 0; $n < ' . $count . '; $n++) {
                $job = eval("return function () {
                    for (\$i = \$sum = 0; \$i < 300; \$i++) \$sum += strlen(\"job\$i\") * $n;
                    return \$sum;
                };");
                $total += $job();
            }
            echo $total;';
        $few = $t->matchesInterpreter($source(40), Context::EAGER)->stats;
        $many = $t->matchesInterpreter($source(400), Context::EAGER)->stats;
        $t->true($many['traces_compiled'] >= 400, 'each closure was compiled');
        $t->true($many['code_bytes'] < 2 * $few['code_bytes'], 'ten times the closures need little more room');
        $t->same(0, $many['evictions']);
    },

    'a full buffer recovers between requests' => function (Context $t) use ($jobs, $small): void {
        $files = ['index.php' => $jobs(80) . 'echo ("job" . $_GET["job"])(2500);'];
        Site::compare($t, $files, function (Site $site): void {
            for ($job = 0; $job < 79; $job++) {
                $site->request("index.php?job=$job");
            }
            // Reclaiming waits for a multiple of the time that compiling took.
            for ($waits = 0; $site->hasJit && $site->status()['evictions'] === 0 && $waits < 2000; $waits++) {
                $site->request('index.php?job=78');
                usleep(10_000);
            }
            $site->counted('evictions');
            $site->warm('index.php?job=79');
        }, ['tracejit.verify' => 0] + $small + Context::BY_COUNTS);
    },

    'a full buffer recovers in one request, under suspended fibers' => function (Context $t) use ($jobs, $small): void {
        $source = $jobs(80) . '
            // Suspending is common enough to be compiled, so each fiber rests in native frames.
            function pause($i) { return $i % 4 === 3 ? Fiber::suspend($i) : 1; }
            function descend($depth, $i) { return $depth === 0 ? pause($i) : descend($depth - 1, $i) + $depth; }
            function counter($key) { return function_exists("tracejit_status") ? tracejit_status()[$key] : INF; }
            for ($n = 0; $n < 3; $n++) {
                $fibers[$n] = new Fiber(function () use ($n) {
                    for ($i = $sum = 0; $i < 9000; $i++) $sum += descend($n + 2, $i) * 0.5;
                    echo "fiber $n: $sum\n";
                });
                $fibers[$n]->start();
                for ($turn = 0; $turn < 2000; $turn++) $fibers[$n]->resume($turn);
            }
            for ($job = 0; $job < 79; $job++) echo "job$job"(2500), "\n";
            for ($waits = 0; counter("evictions") === 0 && $waits < 2000; $waits++) {
                job78(2500);
                usleep(10000);
            }
            // The buffer may have filled again since that eviction.
            for ($waits = 0, $isCompiled = false; !$isCompiled && $waits < 2000; $waits++) {
                $before = counter("compiled_oplines");
                $sum = job79(20000);
                $isCompiled = counter("compiled_oplines") >= $before + 20000;
                usleep(10000);
            }
            echo $sum, $isCompiled ? " recovered\n" : " interpreted\n";
            foreach ($fibers as $fiber) while (!$fiber->isTerminated()) $fiber->resume(3);';
        foreach ([Context::BY_COUNTS, Context::EAGER] as $thresholds) {
            $ini = ['tracejit.count_oplines' => 1, 'tracejit.verify' => 0] + $small + $thresholds;
            $run = $t->matchesInterpreter($source, $ini);
            $t->contains('fiber 2: ', $run->stdout);
            $t->true($run->stats['evictions'] > 0, 'code was evicted');
        }
    },
];
