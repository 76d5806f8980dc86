<?php

declare(strict_types=1);

// The module opens mimalloc itself, at run time.

use Tracejit\Cli\Php;
use Tracejit\Soak\Server;
use Tracejit\Tests\Context;

require_once __DIR__ . '/../soak/autoload.php';

$program = 'for ($i = $sum = 0; $i < 100000; $i++) $sum += $i;
    echo $sum, " ", tracejit_status()["regions_entered"], " ", tracejit_status()["disabled_reason"];';

$compile = static function (Context $t, string $compiler, string ...$arguments): void {
    $build = $t->exec([$t->program($compiler), ...$arguments]);
    $t->same(0, $build->status, "the compiler's exit status ($build->stderr)");
};

$buildStandIn = static function (Context $t) use ($compile): string {
    $compile($t, 'cc', '-shared', '-fPIC', __DIR__ . '/support/mimalloc_stand_in.c', '-o', 'libmimalloc.so.3');
    return "{$t->folder()}/libmimalloc.so.3";
};

$requireRoot = static function (Context $t): void {
    if ($t->interpret('echo (int) (function_exists("chroot") && @chroot("."));')->stdout !== '1') {
        $t->skip('this user or this PHP cannot call chroot()');
    }
};

return [
    'a preloaded mimalloc of another version is used' => function (Context $t) use ($program, $buildStandIn): void {
        $run = $t->run($program, env: ['LD_PRELOAD' => trim(getenv('LD_PRELOAD') . ' ' . $buildStandIn($t))]);
        $t->same('4999950000 1 ', $run->stdout);
        $t->contains('[heap]', $run->stderr);
    },

    'a version of five digits names its library' => function (Context $t) use ($compile, $buildStandIn): void {
        $buildStandIn($t);
        $t->write('mimalloc.h', '#include_next <mimalloc.h>
            #undef MI_MALLOC_VERSION
            #define MI_MALLOC_VERSION 30401');
        $t->write('main.cpp', "#include <ir/core/arena.cpp>\nint main() { const tj::ir::Arena arena; }");
        $compile($t, 'c++', '-std=c++20', '-I.', "-I$t->root", 'main.cpp', '-ldl', '-o', 'main');
        $t->same('[heap]', $t->exec(["{$t->folder()}/main"], ['LD_LIBRARY_PATH' => $t->folder()])->stderr);
    },

    'without mimalloc the interpreter runs, and the reason is given' => function (Context $t) use ($program): void {
        foreach ([1, 2, 3] as $major) {
            $t->write("libmimalloc.so.$major", '');
        }
        $run = $t->run($program, env: ['LD_LIBRARY_PATH' => $t->folder()]);
        $reason = $t->matches('/\A4999950000 0 (mimalloc cannot be loaded .*; install .*)\z/', $run->stdout)[1];
        $t->same("tracejit is off: $reason\n", $run->stderr, 'the log');
    },

    'code is compiled after chroot()' => function (Context $t) use ($program, $requireRoot): void {
        $requireRoot($t);
        $t->same('4999950000 1 ', $t->run("chroot('.'); $program", ['tracejit.stats_file' => ''])->stdout);
    },

    'code is compiled in a pool with chroot' => function (Context $t) use ($program, $requireRoot): void {
        $requireRoot($t);
        $fpm = Php::isolated(Server::findFpm($t->php) ?? $t->skip('this PHP has no FPM'), $t->module);
        $t->write('index.php', "<?php $program");
        $pool = ['chroot' => $t->folder(), 'php_admin_flag[tracejit.enable]' => 'on'];
        $server = Server::fpm([...$fpm->tracejit(true), '-d', 'tracejit.enable=0'], ['www' => $pool]);
        $t->same('4999950000 1 ', $server->connect()->send('/index.php')->receive());
        $t->same([], $server->crashes(), "the server's complaints");
    },
];
