<?php

declare(strict_types=1);

use Tracejit\Tests\Context;
use Tracejit\Tests\Features\EngineHook;

require_once __DIR__ . '/support/EngineHook.php';

$loop = 'for ($i = $sum = 0; $i < 3000; $i++) $sum += $i;';
// Only loops get hot, so that a region shows that the loop in question has a stub.
$loopsOnly = ['tracejit.hot_loop' => 2, 'tracejit.hot_func' => 1_000_000_000];

/** Each has code that is loaded first, and code that then runs its only loop. */
$places = [
    'top-level code' => ['', $loop],
    'a function' => ["function f() { $loop }", 'f();'],
    'a conditional function' => ["if (getmypid()) { function f() { $loop } }", 'f();'],
    'an inherited method' => ["class A { function m() { $loop } } class B extends A {}", '(new B)->m();'],
    "a trait's method" => ["trait T { function m() { $loop } } class A { use T; }", '(new A)->m();'],
    'an anonymous class' => ["\$object = new class { function m() { $loop } };", '$object->m();'],
    'a nested closure' => ["\$outer = fn () => function () { $loop };", '$outer()();'],
    'a closure that outlives its eval' => ["\$f = eval('return function () { $loop };');", '$f();'],
    'a suspended generator' => ["\$g = eval('return (function () { yield; $loop })();'); \$g->key();", '$g->next();'],
    'an eval in a suspended fiber' => [
        "\$fiber = new Fiber(fn () => eval('Fiber::suspend(); $loop')); \$fiber->start();",
        '$fiber->resume();',
    ],
    'a backward goto' => ['$i = 0;', 'again: if (++$i < 3000) goto again;'],
];

$tests = [];
foreach ($places as $place => [$load, $use]) {
    $tests["a loop gets hot in $place"] = function (Context $t) use ($loopsOnly, $load, $use): void {
        foreach ([false, true] as $opcache) {
            $with = $opcache ? 'with opcache' : 'without opcache';
            $t->true($t->run("$load $use", $loopsOnly, opcache: $opcache)->ranCompiledCode(), "on from the start, $with");
            $late = "$load ini_set('tracejit.enable', 1); $use";
            $run = $t->run($late, ['tracejit.enable' => 0] + $loopsOnly, opcache: $opcache);
            $t->true($run->ranCompiledCode(), "turned on after loading, $with");
        }
    };
}

return $tests + [
    'a loop gets hot in a property hook' => function (Context $t) use ($loop, $loopsOnly): void {
        if (version_compare($t->target->php->version(), '8.4', '<')) {
            $t->skip('this PHP has no property hooks');
        }
        $source = "class A { public int \$p { get { $loop return \$sum; } } } echo (new A)->p;";
        $t->true($t->matchesInterpreter($source, $loopsOnly, opcache: true)->ranCompiledCode(), 'compiled code ran');
    },

    'turning it off stops new compilations' => function (Context $t) use ($loop, $loopsOnly): void {
        $t->same(0, $t->run("ini_set('tracejit.enable', 0); $loop", $loopsOnly)->stats['traces_compiled']);
    },

    'preloaded code gets hot, in protected memory too' => function (Context $t) use ($loop, $loopsOnly): void {
        $ini = [
            'opcache.preload' => $t->write('preload.php', "<?php function preloaded() { $loop return \$sum; }"),
            'opcache.preload_user' => trim($t->exec([$t->program('id'), '-un'])->stdout),
            'opcache.protect_memory' => 1,
        ] + $loopsOnly;
        foreach ([1, 0] as $enable) {
            $source = 'ini_set("tracejit.enable", 1); echo preloaded();';
            $run = $t->run($source, ['tracejit.enable' => $enable] + $ini, opcache: true);
            $t->same(['4498500', true], [$run->stdout, $run->ranCompiledCode()]);
        }
    },

    'code gets hot in protected huge pages' => function (Context $t) use ($loop, $loopsOnly): void {
        $ini = ['extension' => EngineHook::build($t, 'HUGE_PAGES'), 'opcache.protect_memory' => 1] + $loopsOnly;
        $source = $loop . 'echo preg_match("/00000-\w+00000 rw-s/", file_get_contents("/proc/self/maps"));';
        $run = $t->run($source, $ini, opcache: true);
        if ($run->stderr !== '') {
            $t->skip("huge pages cannot be imitated: $run->stderr");
        }
        $t->same('0', $run->stdout, 'whether a huge page stays writable');
        $t->true($run->ranCompiledCode(), 'compiled code ran');
    },

    'the file cache holds no stubs' => function (Context $t) use ($loop, $loopsOnly): void {
        foreach ([0, 1] as $only) {
            mkdir($cache = "{$t->folder()}/cache$only");
            $ini = ['opcache.file_cache' => $cache, 'opcache.file_cache_only' => $only] + $loopsOnly;
            foreach (['cold', 'warm'] as $state) {
                $run = $t->matchesInterpreter("$loop echo \$sum;", $ini, opcache: true);
                $t->true($run->ranCompiledCode(), "compiled code ran with a $state cache");
            }
        }
    },

    'what opcache_compile_file() declares gets hot' => function (Context $t) use ($loop, $loopsOnly): void {
        $t->write('library.php', "<?php function f() { $loop }");
        $run = $t->run('opcache_compile_file("library.php"); if (!function_exists("f")) require "library.php";
            f();', $loopsOnly, opcache: true);
        $t->true($run->ranCompiledCode(), 'compiled code ran');
    },

    'an address that is used again runs the new code' => function (Context $t): void {
        $t->matchesInterpreter('for ($n = 0; $n < 300; $n++) {
            echo eval("for (\$i = \$sum = 0; \$i < 20; \$i++) \$sum += $n; return \$sum;"), " ";
        }', Context::EAGER);
    },

    'a restart of opcache is noticed, with its API restricted or not' => function (Context $t): void {
        $cgi = $t->target->cgi() ?? $t->skip('php-cgi is not installed');
        $app = $t->write('app.php', '<?php
            $step = (int) @file_get_contents(__DIR__ . "/step") + 1;
            file_put_contents(__DIR__ . "/step", $step % 4);
            file_put_contents(__DIR__ . "/sum.php", "<?php for (\$i = \$sum = 0; \$i < 1000; \$i++) \$sum += $step;");
            require __DIR__ . "/sum.php";
            echo "[$sum]";
            opcache_reset();');
        foreach (['', $t->folder()] as $prefix) {
            $run = $cgi->jit(['-q', '-T', '4', $app], true, ['opcache.restrict_api' => $prefix] + Context::EAGER);
            $t->matches('/\[1000\].*\[2000\].*\[3000\].*\[4000\]/s', $run->stdout);
            $t->lacks('Warning', $run->stdout . $run->stderr);
        }
    },

    'sites that share a bucket keep their own code' => function (Context $t): void {
        // The functions' oplines span several times the megabyte that the table covers.
        $t->matchesInterpreter('$padding = str_repeat("if (\$x < 0) echo 1;", 60);
            for ($n = 0; $n < 1500; $n++) eval("function f$n(\$x) { if (\$x < 0) { $padding } return \$x * $n; }");
            for ($round = $sum = 0; $round < 6; $round++) {
                for ($n = 0; $n < 1500; $n++) $sum += array_map("f$n", [$round])[0];
            }
            echo $sum;', Context::EAGER);
    },
];
