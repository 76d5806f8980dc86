<?php

declare(strict_types=1);

use Tracejit\Tests\Context;
use Tracejit\Tests\Features\Jitdump;
use Tracejit\Tests\Features\Perf;
use Tracejit\Tests\Features\Site;

require_once __DIR__ . '/support/Jitdump.php';
require_once __DIR__ . '/support/Perf.php';
require_once __DIR__ . '/support/Site.php';

$spin = static fn (string $name): string
    => "function $name(\$n) { for (\$i = \$x = 0; \$i < \$n; \$i++) \$x = (\$x * 3 + \$i) & 0xffff; return \$x; }";

/** Overfills a buffer of 64K with functions, until code has been dropped and last() has been compiled in its place. */
$reclaiming = '<?php ' . $spin('last') . <<<'PHP'
    $body = str_repeat('$x = ($x * 3 + $i) % 1001;', 40);
    for ($k = 0; tracejit_status()['evictions'] === 0; $k++) {
        if ($k < 60) eval("function early$k() { for (\$i = \$x = 0; \$i < 3000; \$i++) { $body } }");
        ('early' . $k % 60)();
    }
    last(30000000);
    echo getmypid();
    PHP;

$gdb = static function (Context $t, string $script, string ...$commands): string {
    if ($t->sanitized) {
        $t->skip("the sanitizers' runtime would be loaded into gdb");
    }
    $steps = array_merge(...array_map(static fn (string $command): array => ['-ex', $command], $commands));
    $php = [...$t->target->php->tracejit(false), '-d', 'tracejit.gdb=1', '-d', 'tracejit.buffer_size=64K', $script];
    $gdb = [$t->program('gdb'), '-nx', '-batch', '-ex', 'set breakpoint pending on'];
    return $t->exec([...$gdb, ...$steps, '--args', ...$php])->stdout;
};

return [
    'perf annotate shows the PHP lines of nbody' => function (Context $t): void {
        $t->program('objdump');
        $perf = new Perf($t, ["$t->root/bench/kernels/nbody.php"]);
        $t->matches('/^ +: \d+ +.*sqrt\(.*\n +\d+\.\d+ +: +[0-9a-f]+: +\w+/m', $perf->run('annotate', '--stdio'));
    },

    'perf report -g shows the PHP callers in recursion' => function (Context $t): void {
        $perf = new Perf($t, ["$t->root/bench/kernels/recursion.php"]);
        $report = $perf->run('report', '--stdio', '--no-children', '-g', 'folded,0,caller');
        $t->matches('~;fibonacci /[^;]*\.php:\d+[^;]*;fibonacci /[^;]*;fibonacci /~', $report);
        $t->matches('/^\d+ \{main\}(;Takeuchi::tak){5,}$/m', $perf->stacks());
    },

    'a stack in perf has interpreted, built-in, compiled and inlined callers' => function (Context $t): void {
        $perf = new Perf($t, [$t->write('app.php', '<?php
            function leaf($x) { return ($x * $x + 7) % 1009 * $x % 1013; }
            function hot($n) { for ($i = $x = 0; $i < $n; $i++) $x = leaf($x + $i % 7); }
            class App { function run() { array_map("hot", [5000000]); } }
            (new App())->run();')]);
        $t->matches('/^\d+ \{main\};App::run;array_map;hot;leaf$/m', $perf->stacks());
    },

    'perf names the old and the new code of a forked child' => function (Context $t) use ($spin): void {
        if (!$t->target->php->has('pcntl')) {
            $t->skip('this PHP has no pcntl');
        }
        $perf = new Perf($t, [$t->write('app.php', '<?php ' . $spin('before') . $spin('after') . '
            before(10000);
            if ($child = pcntl_fork()) { pcntl_wait($status); echo $child; exit; }
            before(30000000); after(30000000); before(30000000);')]);
        preg_match_all("/^$perf->output \\{main\\};(before|after)$/m", $perf->stacks(), $names);
        $t->matches('/^(before)+(after)+(before)+$/D', implode($names[1]));
    },

    'perf names code that has taken the place of reclaimed code' => function (Context $t) use ($reclaiming): void {
        $perf = new Perf($t, ['-d', 'tracejit.buffer_size=64K', $t->write('app.php', $reclaiming)]);
        $fromLast = strstr($perf->stacks(), "{main};last\n");
        $t->true($fromLast !== false, 'last() has samples');
        $t->lacks('early', $fromLast);
    },

    'no two lines of a perf map overlap after reclaiming' => function (Context $t) use ($reclaiming): void {
        $run = $t->run($reclaiming, ['tracejit.perf' => 'map', 'tracejit.buffer_size' => '64K']);
        $lines = file("/tmp/perf-$run->stdout.map");
        unlink("/tmp/perf-$run->stdout.map");
        $end = 0;
        foreach ($lines as $line) {
            [$start, $size] = sscanf($line, '%x %x');
            $t->true($start >= $end, "$line starts after the line before it");
            $end = $start + $size;
        }
        $t->contains(' last ', implode($lines));
        $t->true($run->stats['code_bytes'] <= 64 << 10, 'buffer_size still holds');
    },

    "a server's worker has a jitdump of its own" => function (Context $t) use ($spin): void {
        $index = $spin('serve') . 'serve(5000); echo getmypid();';
        $site = new Site($t, ['index.php' => $index], ['tracejit.perf' => 'jitdump']);
        $t->contains("serve $site->root/index.php:1", implode("\n", (new Jitdump($t, (int) $site->warm()))->names));
    },

    'odd names leave the jitdump and the map valid' => function (Context $t) use ($spin): void {
        $source = '<?php ' . $spin("caf\xe9") . "caf\xe9(1000); echo getmypid();";
        $path = $t->write("a \"b'\n<script>\e[2J\xff é.php", $source);
        $file = "{$t->folder()}/a \"b'?<script>?[2J? é.php";
        $dump = new Jitdump($t, (int) $t->runFile($path, ['tracejit.perf' => 'jitdump'])->stdout);
        $names = preg_grep('/^tracejit_/', $dump->names, PREG_GREP_INVERT);
        $t->same(["caf? $file:1", "{main} $file:1"], array_values($names));
        $t->same([$file], array_values(array_unique($dump->files)));

        $map = "/tmp/perf-{$t->runFile($path, ['tracejit.perf' => 'map'])->stdout}.map";
        $t->same("caf? $file:1\n", explode(' ', array_slice(file($map), -1)[0], 3)[2]);
        unlink($map);
    },

    "links in /tmp are not followed to write perf's files" => function (Context $t) use ($spin): void {
        $victim = $t->write('victim', 'untouched');
        $source = $spin('f') . 'symlink($argv[1], $path = sprintf($argv[2], getmypid())); f(1000); echo $path;';
        foreach (['map' => '/tmp/perf-%d.map', 'jitdump' => '/tmp/jit-%d.dump'] as $mode => $pattern) {
            $path = $t->run($source, ['tracejit.perf' => $mode], [$victim, $pattern])->stdout;
            $t->same(['file', 0600], [filetype($path), fileperms($path) & 0777], "what $path is");
            unlink($path);
            $t->same('untouched', file_get_contents($victim));
        }
    },

    'gdb prints a backtrace through compiled and inlined code' => function (Context $t) use ($gdb): void {
        $script = $t->write('app.php', '<?php
            function leaf($stops) { if ($stops) usleep(0); return 1; }
            function walk($depth, $stops) { return $depth === 0 ? leaf($stops) : walk($depth - 1, $stops) + 1; }
            for ($i = 0; $i < 3000; $i++) walk(4, $i % 2);');
        $trace = $gdb($t, $script, 'break usleep', 'ignore 1 1400', 'run', 'backtrace');
        $frame = static fn (string $name, int $line): string => "#\\d+ .*\\b$name \\(\\) at \\S+/app\\.php:$line\\n";
        $t->matches("~{$frame('leaf', 2)}({$frame('walk', 3)}){5}#.*\\{main\\} \\(\\) at \\S+/app\\.php:4$~m", $trace);
        $t->matches('/ in tracejit_enter .* in execute_ex .* in php_execute_script/s', $trace);
    },

    'gdb stops at a PHP line of code that has taken the place of reclaimed code' =>
        function (Context $t) use ($gdb, $reclaiming): void {
            $trace = $gdb($t, $t->write('app.php', $reclaiming), 'break last', 'run', 'backtrace 1');
            $t->matches('~^#0 .*\blast \(\) at \S+/app\.php:1$~m', $trace);
        },

    'the profile leaves the machine code as it is' => function (Context $t): void {
        $listings = [];
        foreach (['off', 'full'] as $mode) {
            $settings = ['tracejit.profile' => $mode, 'tracejit.dump' => 'asm'];
            $run = $t->runFile("$t->root/bench/kernels/recursion.php", $settings, ['0.03']);
            preg_match_all('/^  [a-z]\w+/m', $run->stderr, $mnemonics);
            $listings[] = [$run->stats['code_bytes'], implode($mnemonics[0])];
            $t->lacks('mov rbp, rsp', $run->stderr);
        }
        $t->same(...$listings);
    },
];
