<?php

declare(strict_types=1);

use Tracejit\Tests\Context;
use Tracejit\Tests\Features\Site;

require_once __DIR__ . '/support/Site.php';

$work = 'function work() { for ($i = $sum = 0; $i < 1000; $i++) $sum += $i; return $sum; }';
$files = ['index.php' => "$work echo work();"];
$fpm = ['www' => []];

/** A script with a loop that no other request has run, so that its request ends by compiling. */
$fresh = static function (Site $site, string $source) use ($work): string {
    $site->write($name = hash('crc32b', $source) . '.php', "$work work(); $source");
    return $name;
};

return [
    'compiling happens between requests' => function (Context $t): void {
        $site = new Site($t, ['index.php' => '
            $before = tracejit_status()["traces_compiled"];
            for ($i = 0; $i < 300; $i++);
            echo $before, " ", tracejit_status()["traces_compiled"];']);
        $t->same('0 0', $site->request('index.php'), 'the compilations at the start and the end of the first request');
        $t->same('1 1', $site->request('index.php'), 'those of the second');
        $t->same(1, $site->status()['regions_entered'], 'regions_entered');
    },

    'a long request does not wait for its end' => function (Context $t): void {
        $site = new Site($t, ['index.php' => 'for ($i = 0; $i < 100000; $i++);
            echo tracejit_status()["regions_entered"];']);
        $t->same('1', $site->request('index.php'), 'regions_entered');
    },

    'the reply is whole when compiling follows it' => function (Context $t) use ($fresh): void {
        Site::compare($t, [], function (Site $site) use ($t, $fresh): void {
            $script = $fresh($site, 'ob_start(fn ($text) => "[$text]");
                register_shutdown_function(function () { echo "shutdown "; });
                $object = new class { function __destruct() { echo "destructor"; } };
                echo str_repeat("x", 100000);');
            $t->same('[' . str_repeat('x', 100000) . 'shutdown destructor]', $site->request($script));
            $t->contains('Allowed memory', $site->request($fresh($site, 'echo str_repeat("x", 1 << 30);')));
            $site->counted('traces_compiled');
        });
    },

    'a connection stays alive across compilations' => function (Context $t) use ($fresh): void {
        Site::compare($t, [], function (Site $site) use ($t, $fresh): void {
            $connection = $site->server->connect(keepAlive: true);
            for ($n = 0; $n < 5; $n++) {
                $t->same("$n", $site->request($fresh($site, "echo $n;"), over: $connection));
            }
            unset($connection);
            $site->counted('lasting_regions');
        });
    },

    'a POST body may be left unread' => function (Context $t) use ($fresh): void {
        Site::compare($t, [], function (Site $site) use ($t, $fresh): void {
            $body = str_repeat('b', 70000);
            $readers = ['echo 0;' => '0', 'echo strlen(fread(fopen("php://input", "r"), 10));' => '10',
                'echo strlen(file_get_contents("php://input"));' => '70000'];
            foreach ($readers as $source => $expected) {
                $t->same($expected, $site->request($fresh($site, $source), $body));
            }
            $site->counted('lasting_regions');
        }, ['enable_post_data_reading' => 0]);
    },

    '$_SESSION is saved when compiling follows' => function (Context $t) use ($fresh): void {
        Site::compare($t, [], function (Site $site) use ($t, $fresh): void {
            for ($n = 1; $n < 4; $n++) {
                $script = $fresh($site, "session_start(); echo \$_SESSION['seen'] = @\$_SESSION['seen'] . $n;");
                $t->same(substr('123', 0, $n), $site->request($script, params: ['HTTP_COOKIE' => 'PHPSESSID=visitor']));
            }
            $site->counted('lasting_regions');
        }, ['session.save_path' => '{root}']);
    },

    'work goes on after fastcgi_finish_request()' => function (Context $t) use ($work, $fpm): void {
        $files = [
            'index.php' => $work . 'echo "early"; fastcgi_finish_request();
                file_put_contents(__DIR__ . "/late", work());',
            'late.php' => 'readfile(__DIR__ . "/late");',
        ];
        Site::compare($t, $files, function (Site $site) use ($t): void {
            $t->same(['early', '499500'], [$site->warm(), $site->request('late.php')]);
        }, pools: $fpm);
    },

    'pools share scripts but not settings' => function (Context $t) use ($files): void {
        $pools = [
            'off' => ['php_admin_value[tracejit.enable]' => 0],
            'excluding' => ['php_admin_value[tracejit.exclude]' => 'work'],
            'small' => ['php_admin_value[tracejit.buffer_size]' => '64K', 'php_value[tracejit.hot_loop]' => 5],
            'www' => [],
        ];
        $site = new Site($t, $files, pools: $pools);
        foreach (['www', 'off', 'small', 'excluding', 'www'] as $site->pool) {
            if (in_array($site->pool, ['www', 'small'], true)) {
                $t->same('499500', $site->warm());
                continue;
            }
            for ($n = 0; $n < 5; $n++) {
                $t->same('499500', $site->request('index.php'));
            }
            $t->same(0, $site->status()['traces_compiled'], "traces_compiled in the pool $site->pool");
        }
    },

    'each worker under pm.max_requests compiles, and writes its own stats file' => function (Context $t) use (
        $files,
    ): void {
        foreach ([[], Context::EAGER] as $thresholds) {
            $ini = ['tracejit.stats_file' => '{root}/stats-%p.json'] + $thresholds;
            $site = new Site($t, $files, $ini, ['www' => ['pm.max_requests' => 5]]);
            for ($n = 0; $n < 16; $n++) {
                $t->same('499500', $site->request('index.php'));
            }
            // The living worker writes its file after its reply, so that one may or may not be there yet.
            $living = "$site->root/stats-{$site->server->workers()[0]}.json";
            $paths = array_diff(glob("$site->root/stats-*.json"), [$living]);
            $t->same(3, count($paths), 'the number of stats files of ended workers');
            foreach ($paths as $path) {
                $t->true(json_decode(file_get_contents($path), true)['regions_entered'] > 0, 'the worker ran its code');
            }
        }
    },

    'a new worker compiles what a killed or reloaded one had' => function (Context $t) use ($files, $fpm): void {
        Site::compare($t, $files, function (Site $site) use ($t): void {
            $site->warm();
            $site->server->killWorker();
            $site->warm();
            $site->server->reload();
            $t->same('499500', $site->warm());
        }, pools: $fpm);
    },

    "a forked child runs its parent's code and compiles its own" => function (Context $t) use ($work): void {
        $cgi = $t->target->cgi();
        if (!$cgi?->php->has('pcntl')) {
            $t->skip('there is no php-cgi with pcntl');
        }
        $app = $t->write('app.php', "<?php $work" . '
            function other($n) { for ($i = $sum = 0; $i < 100000; $i++) $sum += $n; return $sum; }
            work();
            if (($child = pcntl_fork()) === 0) {
                $before = tracejit_status()["compiled_oplines"];
                $sum = work();
                $isReused = tracejit_status()["compiled_oplines"] > $before + 1000;
                file_put_contents(__DIR__ . "/child", "$sum " . other(2) . " " . (int) $isReused);
                pcntl_exec(PHP_BINARY, ["-n", "-v"]);
            }
            pcntl_waitpid($child, $status);
            echo "[", file_get_contents(__DIR__ . "/child"), " ", work(), "]";');
        foreach ([[], Context::EAGER] as $thresholds) {
            $run = $cgi->jit(['-q', '-T', '4', $app], true, ['tracejit.count_oplines' => 1] + $thresholds);
            $t->same(null, $run->defect());
            $t->same(4, substr_count($run->stdout, '[499500 200000 1 499500]'), "the right replies in $run->stdout");
        }
    },
];
