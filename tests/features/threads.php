<?php

declare(strict_types=1);

// Each thread of a thread-safe PHP has a JIT of its own.

use Tracejit\Cli\Ini;
use Tracejit\Tests\Context;

// Runs the script under threaded_host.c, asserts that nothing went wrong, and gives the lines of the replies.
$serve = static function (Context $t, string $source, array $shape, array $ini = []): array {
    $config = static fn (string $option): string => trim($t->exec([$t->phpConfig(), $option])->stdout);
    $library = "{$config('--prefix')}/lib";
    if ($t->interpret('echo (int) PHP_ZTS;')->stdout !== '1' || !is_file("$library/libphp.so")) {
        $t->skip('this PHP is not thread-safe, or has no embed SAPI');
    }
    $environment = ['PHP_INI_SCAN_DIR' => "{$t->folder()}/absent"];
    // Only a program that is linked with ThreadSanitizer can load that build, so the runner needs a plain one too.
    $module = getenv('TSAN_MODULE') ?: $t->module;
    $watchesRaces = $module !== $t->module;
    if ($watchesRaces) {
        $shim = "{$t->folder()}/shim.so";
        $t->exec([$t->program('c++'), '-shared', '-fPIC', "$t->root/tests/runner/asan-shim.cpp", '-o', $shim]);
        // Opcache publishes its scripts without a lock, in a way that the sanitizer cannot see.
        $environment += ['LD_PRELOAD' => $shim, 'TSAN_OPTIONS' => 'ignore_noninstrumented_modules=1'];
    }
    if (!is_file($host = "{$t->folder()}/host")) {
        $build = $t->exec([
            $t->program('cc'), '-D_GNU_SOURCE', ...explode(' ', $config('--includes')), '-o', $host,
            __DIR__ . '/support/threaded_host.c', "-L$library", "-Wl,-rpath,$library", '-lphp', '-pthread',
            ...($watchesRaces ? ['-fsanitize=thread'] : []),
        ]);
        $t->same(0, $build->status, $build->stderr);
    }
    $ini += ['tracejit.verify' => 1, 'tracejit.count_oplines' => 1];
    $settings = $t->write('php.ini', implode("\n", preg_grep('/=/', [
        ...str_replace($t->module, $module, $t->target->php->tracejit(true)),
        ...Ini::arguments($ini),
    ])));
    $command = [$host, ...array_map(strval(...), $shape), $t->write('app.php', "<?php $source")];
    $run = $t->exec($command, ['PHPRC' => $settings] + $environment);
    $t->same([0, ''], [$run->status, $run->stderr], "the host's status and complaints");
    return explode("\n", trim($run->stdout));
};

$application = '
    class Node {
        public static int $made = 0;
        function __construct(public ?Node $left, public ?Node $right) { self::$made++; }
        function size(): int { return 1 + ($this->left?->size() ?? 0) + ($this->right?->size() ?? 0); }
    }
    function tree(int $depth): ?Node { return $depth === 0 ? null : new Node(tree($depth - 1), tree($depth - 1)); }
    function numbers(int $count) { for ($i = 0; $i < $count; $i++) yield "n$i" => $i; }
    function handle(): string {
        Node::$made = 0;
        $GLOBALS["total"] = 0;
        $fiber = new Fiber(function () { foreach (numbers(300) as $key => $i) Fiber::suspend($i + strlen($key)); });
        for ($part = $fiber->start(); !$fiber->isTerminated(); $part = $fiber->resume()) $GLOBALS["total"] += $part;
        return tree(9)->size() . " " . Node::$made . " " . $GLOBALS["total"];
    }
    function compiled(): int { return tracejit_status()["compiled_oplines"] ?? 0; }
    function report(int $before): string {
        $errors = tracejit_status()["internal_errors"];
        return compiled() > $before + 5000 ? " compiled $errors" : " interpreted $errors";
    }';
$reply = '511 511 45940';

return [
    'threads that come and go each run their own code' => function (Context $t) use ($serve, $application, $reply) {
        $source = $application . '$before = compiled(); echo handle(), report($before), "\n";';
        foreach ([[], Context::EAGER, Context::EAGER + ['tracejit.stress_exits' => 7]] as $ini) {
            $counts = array_count_values($serve($t, $source, [6, 3, 30], $ini));
            $t->same(6 * 3 * 30, ($counts["$reply compiled 0"] ?? 0) + ($counts["$reply interpreted 0"] ?? 0));
            $t->true($counts["$reply compiled 0"] > 6 * 3 * 15, 'most requests ran compiled code');
        }
    },

    'a script that stays on each thread gets compiled' => function (Context $t) use ($serve, $application, $reply) {
        $source = $application . '
            for ($count = 0; $count < 200; $count++) {
                $before = compiled();
                $replies[serve(fn () => handle())] = true;
            }
            echo implode(",", array_keys($replies)), report($before), "\n";';
        $t->same(array_fill(0, 8, "$reply compiled 0"), $serve($t, $source, [4, 2, 1]));
    },

    "a thread's settings are its own" => function (Context $t) use ($serve, $application, $reply): void {
        $source = $application . '
            if ($isFirst = @mkdir(__DIR__ . "/first")) ini_set("tracejit.enable", "0");
            for ($count = 0; $count < 100; $count++) { $before = compiled(); $last = handle(); }
            echo (int) $isFirst, " $last", report($before), "\n";';
        $replies = $serve($t, $source, [3, 1, 1]);
        sort($replies);
        $t->same(["0 $reply compiled 0", "0 $reply compiled 0", "1 $reply interpreted 0"], $replies);
    },

    'deep recursion keeps to the stack of its thread' => function (Context $t) use ($serve): void {
        $source = 'function depth($n) { return $n === 0 ? 0 : 1 + depth($n - 1); }
            for ($i = 0; $i < 5; $i++) $depth = depth(200000);
            echo $depth, " ", (int) (tracejit_status()["regions_entered"] > 0), "\n";';
        $t->same(['200000 1', '200000 1'], $serve($t, $source, [2, 1, 1]));
    },

    'a thread that ends gives its code back' => function (Context $t) use ($serve, $application): void {
        $source = $application . 'handle(); handle();
            echo preg_match_all("/ r-xp \S+ 00:00 0 *$/m", file_get_contents("/proc/self/maps")), "\n";';
        $mappings = $serve($t, $source, [1, 12, 1], ['pcre.jit' => 0] + Context::EAGER);
        $t->true($mappings[0] > 0, 'the thread has machine code');
        $t->same($mappings[0], $mappings[11], 'the number of mappings of code in the last thread');
    },

    'each thread has a stats file, and all share one map for perf' => function (Context $t) use ($serve, $application) {
        $ini = ['tracejit.stats_file' => "{$t->folder()}/stats-%p.json", 'tracejit.perf' => 'map'];
        $ini += ['tracejit.cache_dir' => "{$t->folder()}/cache", 'tracejit.gdb' => 1];
        $process = $serve($t, $application . 'handle(); echo getmypid(), "\n";', [3, 2, 40], $ini)[0];
        $read = static fn (string $path): array => json_decode(file_get_contents($path), true);
        $stats = array_map($read, glob("{$t->folder()}/stats-*"));
        $stats = array_filter($stats, static fn (array $status): bool => $status['regions_entered'] > 0);
        $t->same(6, count($stats), 'the number of threads that report compiled code');
        $t->true(max(array_column($stats, 'restored_functions')) > 0, 'a later thread has kept profiles');
        $t->contains('each thread', current($stats)['pool']['problem']);
        $map = file("/tmp/perf-$process.map");
        unlink("/tmp/perf-$process.map");
        $named = preg_grep('/^\w+ \w+ .*app\.php:\d+/', $map);
        $t->same(array_sum(array_column($stats, 'traces_compiled')), count($named));
    },
];
