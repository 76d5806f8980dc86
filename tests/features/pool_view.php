<?php

declare(strict_types=1);

// What an operator or a developer can see of shared code, from a worker that has not compiled it.

use Tracejit\Tests\Context;
use Tracejit\Tests\Features\Jitdump;
use Tracejit\Tests\Features\Site;

require_once __DIR__ . '/support/Jitdump.php';
require_once __DIR__ . '/support/Site.php';

$spin = static fn (string $name): string
    => "function $name() { for (\$i = \$x = 0; \$i < 5000; \$i++) \$x = (\$x * 3 + \$i) & 0xffff; return \$x; }";
$files = [
    'index.php' => $spin('serve') . 'echo serve();',
    'pid.php' => 'echo getmypid();',
    'metrics.php' => 'echo tracejit_metrics();',
];

/** Gives the worker that has compiled index.php, and another that has then run it. */
$twoWorkers = static function (Context $t, array $ini) use ($files): array {
    $site = new Site($t, $files, $ini, workers: 2);
    [$maker, $user] = [$site->worker(), $site->worker()];
    $t->same($maker->warm(), $user->request('index.php'));
    $status = $user->status();
    $t->same([0, true], [$status['traces_compiled'], $status['regions_entered'] > 0], 'what the second worker did');
    return [$maker, $user];
};

return [
    "each worker reports the whole pool's figures" => function (Context $t) use ($twoWorkers): void {
        [$maker, $user] = $twoWorkers($t, []);
        [$own, $pool] = [$maker->status(), $user->status()['pool']];
        $t->same($own['traces_compiled'], $pool['compilations'], 'compilations');
        $t->same($own['lasting_regions'], $pool['regions'], 'regions');
        $t->same($own['pool']['requests'] + 1, $pool['requests'], 'requests');
        $t->true(abs($own['compile_seconds'] - $pool['compile_seconds']) < 1e-6, 'the compile time is the same');
        $t->true($pool['code_bytes'] > 0 && $pool['memory_bytes'] > $pool['code_bytes'], 'the memory is counted');

        preg_match_all('/^tracejit_(\w+?)(?:_total)? (\S+)$/m', $user->request('metrics.php'), $samples);
        $expected = ['enabled' => 1, 'requests' => $pool['requests'] + 1] + array_diff_key($pool, ['problem' => 1]);
        $metrics = array_combine($samples[1], $samples[2]);
        ksort($expected);
        ksort($metrics);
        $t->same(array_map(floatval(...), $expected), array_map(floatval(...), $metrics), 'the metrics');
    },

    'promtool accepts the metrics' => function (Context $t) use ($twoWorkers): void {
        $promtool = $t->program('promtool');
        $ofProcess = $t->run('for ($i = 0; $i < 9000; $i++); echo tracejit_metrics();')->stdout;
        $t->contains("\ntracejit_shared 0\n", $ofProcess);
        foreach ([$ofProcess, $twoWorkers($t, [])[1]->request('metrics.php')] as $metrics) {
            $check = $t->exec(['sh', '-c', '"$0" check metrics <"$1"', $promtool, $t->write('metrics', $metrics)]);
            $t->same([0, ''], [$check->status, $check->stdout . $check->stderr]);
        }
    },

    'explain reads the profile of a worker that still runs' => function (Context $t) use ($twoWorkers): void {
        [, $user] = $twoWorkers($t, ['tracejit.stats_file' => '{root}/stats-%p.json', 'tracejit.profile' => 'full']);
        $file = "$user->root/stats-{$user->request('pid.php')}.json";
        $seen = static fn (): int => json_decode((string) @file_get_contents($file), true)['pool']['requests'] ?? 0;
        for ($count = 0; $count < 100_000 && $seen() < 1000; $count++) {
            $user->request('index.php');
        }
        $t->true($seen() >= 1000, 'the file has been refreshed');
        $explain = $t->exec([$t->php, '-n', "$t->root/cli/tracejit", 'explain', $file]);
        $t->same(0, $explain->status, $explain->stderr);
        $t->matches('/\d%  compiled code/', $explain->stdout);
    },

    "perf's files name shared code in every worker" => function (Context $t) use ($twoWorkers): void {
        foreach ($twoWorkers($t, ['tracejit.perf' => 'jitdump']) as $worker) {
            $names = (new Jitdump($t, (int) $worker->request('pid.php')))->names;
            $t->contains("serve $worker->root/index.php:1", implode("\n", $names));
        }
        foreach ($twoWorkers($t, ['tracejit.perf' => 'map']) as $worker) {
            $map = "/tmp/perf-{$worker->request('pid.php')}.map";
            $t->contains(" serve $worker->root/index.php:1", file_get_contents($map));
            unlink($map);
        }
    },

    'gdb knows the lines of shared code' => function (Context $t) use ($twoWorkers): void {
        if ($t->sanitized || fileowner($t->folder()) !== 0) {
            $t->skip($t->sanitized ? "the sanitizers' runtime would be loaded into gdb" : 'attaching needs root');
        }
        [, $user] = $twoWorkers($t, ['tracejit.gdb' => 1]);
        $process = $user->request('pid.php');
        $gdb = $t->exec([$t->program('gdb'), '-nx', '-batch', '-p', $process, '-ex', 'info line serve']);
        $t->matches('~^Line 1 of ".*index\.php"~m', $gdb->stdout);
    },

    'exclude and the switches of bisect hold in every worker' => function (Context $t) use ($spin): void {
        $files = ['index.php' => $spin('first') . $spin('second') . $spin('third') . 'function compiled($function) {
                $before = tracejit_status()["compiled_oplines"] ?? 0;
                $function();
                return (int) ((tracejit_status()["compiled_oplines"] ?? 0) > $before + 5000);
            }
            echo compiled("first"), compiled("second"), compiled("third");'];
        $cases = [
            ['101', ['tracejit.exclude' => 'second']],
            ['110', ['tracejit.max_traces' => 2]],
            ['010', ['tracejit.max_traces' => 2, 'tracejit.skip_traces' => 1]],
        ];
        foreach ($cases as [$expected, $ini]) {
            $site = new Site($t, $files, $ini + ['tracejit.hot_loop' => 1, 'tracejit.hot_func' => 10000], workers: 2);
            $workers = [$site->worker(), $site->worker()];
            for ($count = 0; $count < 20; $count++) {
                $replies[$count % 2] = $workers[$count % 2]->request('index.php');
            }
            $t->same([$expected, $expected], $replies, 'what runs compiled under ' . json_encode($ini));
            unset($workers);
        }
    },
];
