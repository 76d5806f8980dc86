<?php

declare(strict_types=1);

// What happens at the edges of a request, and in only some requests or pools.

use Tracejit\Cli\Ini;
use Tracejit\Cli\Php;
use Tracejit\Soak\Server;
use Tracejit\Tests\Context;
use Tracejit\Tests\Features\EngineHook;
use Tracejit\Tests\Features\Site;

require_once __DIR__ . '/support/EngineHook.php';
require_once __DIR__ . '/support/Site.php';

$work = 'function work() { for ($i = $sum = 0; $i < 100000; $i++) $sum += $i; return $sum; }';
$measure = 'function measure($job) {
    $before = tracejit_status()["compiled_oplines"] ?? 0;
    return $job() . ((tracejit_status()["compiled_oplines"] ?? 0) > $before ? " compiled" : " interpreted");
}';
$counting = ['tracejit.count_oplines' => 1];

$findFpm = static fn (Context $t): Php
    => Php::isolated(Server::findFpm($t->php) ?? $t->skip('this PHP has no FPM'), $t->module);

/** Settings under which the session module's RINIT loads cart.php, for an object in the session. */
$earlyLoading = static function (Context $t): array {
    $t->write('sess_visitor', 'cart|O:4:"Cart":0:{}');
    $preload = '<?php function load() { require getenv("SITE") . "/cart.php"; }';
    return [
        'session.auto_start' => 1,
        'session.save_path' => $t->folder(),
        'unserialize_callback_func' => 'load',
        'opcache.preload' => $t->write('preload.php', $preload),
        'opcache.preload_user' => trim($t->exec([$t->program('id'), '-un'])->stdout),
    ];
};

$tests = [];

$lateCallers = [
    "a session's write handler" => 'session_set_save_handler(new class extends SessionHandler {
            function write($id, $data): bool { return late(); }
        }, false);
        session_start(["save_path" => __DIR__]);',
    'a header callback' => 'header_register_callback("late");',
    "a stream's close handler" => 'class Log {
            public $context;
            function stream_open() { return true; }
            function stream_close() { late(); }
        }
        stream_wrapper_register("log", "Log");
        $log = fopen("log://", "w");',
];
foreach ($lateCallers as $name => $source) {
    $tests["$name runs compiled after RSHUTDOWN"] = function (Context $t) use ($work, $measure, $source): void {
        $late = 'function late() { return (bool) file_put_contents(__DIR__ . "/late", measure("work")); }';
        $site = new Site($t, ['index.php' => $work . $measure . $late . $source, 'late.php' => 'readfile("late");']);
        foreach (['first', 'second'] as $request) {
            $t->same('', $site->request('index.php'));
            $t->same('4999950000 compiled', $site->request('late.php'), "the result of the $request request");
        }
    };
}

foreach (['before' => true, 'after' => false] as $order => $isFirst) {
    $tests["a profiler that is loaded $order it turns it off for one request"] = function (Context $t) use (
        $work,
        $measure,
        $counting,
        $findFpm,
        $isFirst,
    ): void {
        $modules = ["extension=$t->module", 'extension=' . EngineHook::build($t, 'PROFILER')];
        $loading = Ini::verbatim($isFirst ? array_reverse($modules) : $modules);
        $server = Server::fpm([...$findFpm($t)->interpreter(true), ...$loading, ...Ini::arguments($counting)]);
        $script = $t->write('index.php', "<?php $work $measure" . '
            echo measure("work"), " ", strtok(tracejit_status()["disabled_reason"] ?? "on", ",");');
        $replies = ['profile' => '4999950000 interpreted for this request', '' => '4999950000 compiled on'];
        foreach (['profile', '', 'profile', '', ''] as $number => $query) {
            $t->same($replies[$query], $server->connect()->send($script, $query)->receive(), "reply $number");
        }
    };
}

return $tests + [
    'a profiler that a script starts stops it for one request' => function (Context $t) use ($work, $measure): void {
        $site = new Site($t, [
            'index.php' => 'if (isset($_GET["late"])) start_profiling(); require "work.php"; echo measure("work");',
            'work.php' => $work . $measure,
        ], ['extension' => EngineHook::build($t, 'PROFILER')]);
        foreach (['' => 'compiled', '?late' => 'interpreted', '?again' => 'compiled'] as $query => $way) {
            $t->same("4999950000 $way", $site->request("index.php$query"), "the reply to index.php$query");
        }
    },

    "a session's handler resumes a fiber in compiled code after a fatal error" => function (Context $t): void {
        $files = ['index.php' => '
            class Loop { public static Fiber $fiber; }
            session_set_save_handler(new class extends SessionHandler {
                function write($id, $data): bool {
                    return parent::write($id, "sum|" . serialize(Loop::$fiber->resume(0.5)));
                }
            }, false);
            session_start(["save_path" => __DIR__]);
            echo $_SESSION["sum"] ?? "none";
            $_SESSION = ["sum" => "unwritten"];
            $fiber = Loop::$fiber = new Fiber(function () { for ($sum = 0;;) $sum += Fiber::suspend($sum); });
            for ($fiber->start(), $i = 0; $i < 20000; $i++) $fiber->resume(1);
            str_repeat("x", $i << 16)[0] or exit;'];
        Site::compare($t, $files, function (Site $site) use ($t): void {
            $visit = static fn (): string => $site->request('index.php', params: ['HTTP_COOKIE' => 'PHPSESSID=a']);
            $t->matches('/\Anone\s+Fatal error/', $visit());
            $t->matches('/\A20000\.5\s+Fatal error/', $visit());
            $site->counted('regions_entered');
        }, ['opcache.enable' => 0]);
    },

    'code that is loaded before RINIT is compiled' => function (Context $t) use ($measure, $earlyLoading): void {
        $site = new Site($t, [
            'cart.php' => 'class Cart { function total() { for ($i = 0; $i < 100000; $i++); return $i; } }',
            'index.php' => $measure . 'echo measure($_SESSION["cart"]->total(...));',
        ], $earlyLoading($t));
        $visit = ['HTTP_COOKIE' => 'PHPSESSID=visitor', 'SITE' => $site->root];
        foreach (['first', 'second'] as $request) {
            $t->same('100000 compiled', $site->request('index.php', params: $visit), "the $request reply");
        }
    },

    'a restart that follows early code is noticed' => function (Context $t) use ($earlyLoading): void {
        $loop = static fn (string $step): string => "for (\$i = \$sum = 0; \$i < 1000; \$i++) \$sum $step; echo \$sum;";
        $files = ['cart.php' => 'function unused() {}', 'reset.php' => 'opcache_reset();'];
        Site::compare($t, $files, function (Site $site) use ($t, $loop): void {
            foreach (['+= 1' => '1000', '-= 1' => '-1000', '+= 2' => '2000'] as $step => $sum) {
                $site->write('index.php', $loop($step));
                $visit = ['HTTP_COOKIE' => 'PHPSESSID=visitor', 'SITE' => $site->root];
                $t->write('sess_visitor', 'cart|O:4:"Cart":0:{}');
                $site->request('index.php', params: $visit);
                $t->same($sum, $site->warm());
                $site->request('reset.php', params: $visit);
            }
        }, ['display_errors' => 0] + $earlyLoading($t));
    },

    'a pool that loads the module is told what to write' => function (Context $t) use ($work, $findFpm): void {
        $pools = ['own' => ['php_admin_value[extension]' => $t->module], 'www' => []];
        $server = Server::fpm([...$findFpm($t)->interpreter(true), '-d', "error_log={$t->folder()}/log"], $pools);
        // Opcache would share what it has concluded from a literal name with the pool that lacks the function.
        $script = $t->write('index.php', "<?php $work" . '$status = $_GET["call"];
            echo work(), " ", is_callable($status) ? $status()["disabled_reason"] : "absent";');
        foreach (['first', 'second'] as $request) {
            $reply = $server->connect('own')->send($script, 'call=tracejit_status')->receive();
            $reason = $t->matches('/\A4999950000 (it was loaded for one pool.*extension=tracejit.*)\z/', $reply)[1];
            $reply = $server->connect()->send($script, 'call=tracejit_status')->receive();
            $t->same('4999950000 absent', $reply, "the other pool's $request reply");
        }
        $t->same(1, substr_count(file_get_contents("{$t->folder()}/log"), $reason), 'the number of messages');
        $t->same([], $server->crashes(), "the server's complaints");
    },

    "compiling after the reply keeps the request's variables" => function (Context $t): void {
        $ini = [
            'extension' => EngineHook::build($t, 'LATE_REPORTER'),
            'engine_hook.report' => '{root}/report',
            'disable_functions' => 'fastcgi_finish_request',
        ];
        $files = ['index.php' => 'for ($i = 0; $i < 300; $i++); echo tracejit_status()["traces_compiled"];'];
        $site = new Site($t, $files + ['report.php' => 'readfile("report");'], $ini, ['www' => []]);
        $t->same(['0', '1'], [$site->request('index.php?a'), $site->request('index.php?b')], 'traces_compiled');
        $t->same('[a][b]', $site->request('report.php'));
        $site->counted('regions_entered');
    },
];
