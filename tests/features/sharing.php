<?php

declare(strict_types=1);

// The workers of a pool count, record and compile together.

use Tracejit\Soak\ApacheSetup;
use Tracejit\Soak\Server;
use Tracejit\Tests\Context;
use Tracejit\Tests\Features\Site;

require_once __DIR__ . '/support/Site.php';

$library = static fn (string $name, int $version): string => "
    class {$name}Item { public \$price = $version; function total(\$count) { return \$this->price * \$count; } }
    function $name() { for (\$i = \$sum = 0; \$i < 1000; \$i++) \$sum += (new {$name}Item)->total(2); return \$sum; }";
$files = [
    'index.php' => 'require __DIR__ . "/shop.php"; echo shop();',
    'shop.php' => $library('shop', 1),
];

/** Asserts that the worker's next request runs compiled code, and that it has compiled none itself. */
$runsSharedCode = static function (Context $t, Site $worker, string $reply = '2000', string $url = 'index.php'): void {
    $before = $worker->status();
    $t->same($reply, $worker->request($url));
    $after = $worker->status();
    $t->true(($after['compiled_oplines'] ?? 0) > ($before['compiled_oplines'] ?? 0) + 1000, 'compiled code ran');
    $t->same($before['traces_compiled'], $after['traces_compiled'], 'traces_compiled');
};

$keepsOwnCode = static function (Context $t, Site $worker, string $problem): void {
    $t->same('2000', $worker->warm());
    $status = $worker->status();
    $t->true($status['traces_compiled'] > 0, 'the worker has compiled for itself');
    $t->same(false, $status['pool']['shared'], 'shared');
    $t->contains($problem, $status['pool']['problem']);
};

return [
    "a worker runs another's code from its first request" => function (Context $t) use ($files, $runsSharedCode): void {
        foreach ([[], Context::EAGER] as $thresholds) {
            $site = new Site($t, $files, $thresholds, workers: 2);
            [$first, $second] = [$site->worker(), $site->worker()];
            $first->warm();
            $runsSharedCode($t, $second);
            $pool = $second->status()['pool'];
            $t->same([true, null, 2, 0], [$pool['shared'], $pool['problem'], $pool['workers'], $pool['errors']]);
            unset($first, $second);
        }
    },

    'counts add up over workers that each serve one request' => function (Context $t): void {
        $files = ['index.php' => 'function step($x) { return $x * 3 % 7; }
            for ($i = $sum = 0; $i < 20; $i++) $sum += step($i);
            echo $sum, " ", (int) (tracejit_status()["regions_entered"] > 0);'];
        $site = new Site($t, $files, Context::BY_COUNTS, ['www' => ['pm.max_requests' => 1]]);
        $t->same('59 0', $site->request('index.php'));
        for ($requests = 1; $requests < 200 && $site->request('index.php') === '59 0'; $requests++) {
            continue;
        }
        $t->same('59 1', $site->request('index.php'), "the reply after $requests requests");
    },

    'code outlives the worker that made it' => function (Context $t) use ($files, $runsSharedCode): void {
        $site = new Site($t, $files, pools: ['www' => []]);
        $site->warm();
        $site->server->killWorker();
        $runsSharedCode($t, $site);
        $t->same(1, $site->status()['pool']['workers'], 'workers');
    },

    "Apache's workers share their code" => function (Context $t) use ($library): void {
        $setup = ApacheSetup::find($t->php) ?? $t->skip('this PHP has no Apache with mod_php');
        $index = $t->write('index.php', "<?php {$library('shop', 1)} echo json_encode([shop(), tracejit_status()]);");
        $ini = implode("\n", preg_grep('/=/', $t->target->php->tracejit(true)));
        $server = Server::apache($setup, $ini, $t->folder(), workers: 1);
        $request = static fn (): array => json_decode($server->connect()->send($index)->receive(), true);
        for ($count = 0; $count < 200 && $request()[1]['regions_entered'] === 0; $count++) {
            continue;
        }
        // The first region to run may have been compiled again by the next request.
        array_map(static fn () => $request(), range(1, 20));
        $server->killWorker();
        [$sum, $status] = $request();
        $t->same([2000, true, 0], [$sum, $status['regions_entered'] > 0, $status['traces_compiled']]);
    },

    'tracejit.share=0 leaves each worker its own code' => function (Context $t) use ($files, $keepsOwnCode): void {
        $site = new Site($t, $files, ['tracejit.share' => 0], workers: 2);
        foreach ([$site->worker(), $site->worker()] as $worker) {
            $keepsOwnCode($t, $worker, 'tracejit.share');
        }
    },

    'only pools that are alike share' => function (Context $t) use ($files, $runsSharedCode, $keepsOwnCode): void {
        $pools = [
            'www' => [],
            'alike' => ['php_admin_value[memory_limit]' => '200M'],
            'tuned' => ['php_admin_value[tracejit.hot_loop]' => 50],
            'private' => ['php_admin_flag[tracejit.share]' => 'off'],
        ];
        $pools += fileowner($t->folder()) === 0 ? ['guest' => ['user' => 'nobody', 'group' => 'nogroup']] : [];
        $site = new Site($t, $files, pools: $pools);
        chmod($site->root, 0755);
        $site->warm();
        $runsSharedCode($t, $site->worker('alike'));
        $keepsOwnCode($t, $site->worker('private'), 'tracejit.share');
        foreach (array_intersect(['tuned', 'guest'], array_keys($pools)) as $site->pool) {
            $status = $site->status();
            $t->same([0, 0], [$status['lasting_regions'], $status['pool']['regions']], "the regions of $site->pool");
            $t->same('2000', $site->warm());
        }
    },

    'a pool with an extension of its own does not share' => function (Context $t) use ($files, $keepsOwnCode): void {
        if (!is_file(ini_get('extension_dir') . '/ctype.so')) {
            $t->skip('there is no ctype.so to load');
        }
        $site = new Site($t, $files, pools: ['www' => ['php_admin_value[extension]' => 'ctype']]);
        $keepsOwnCode($t, $site, 'extension of its own');
    },

    'where the system forbids sharing, the status says why' => function (Context $t) use ($library): void {
        $cgi = $t->target->cgi()?->php ?? $t->skip('there is no php-cgi');
        $index = $t->write('index.php', "<?php {$library('shop', 1)} \$sum = shop(); \$status = tracejit_status();" . '
            echo $sum, " ", (int) ($status["lasting_regions"] > 0), " ", $status["pool"]["problem"], "\n";');
        $command = [...$cgi->tracejit(true), '-q', '-T', '20', $index];
        $run = $t->exec(['sh', '-c', 'ulimit -f 4096; exec "$@"', 'sh', ...$command]);
        $t->matches('/^2000 1 the size of files is limited.*\n\z/m', $run->stdout);
    },

    'no worker can write to code' => function (Context $t) use ($files): void {
        $site = new Site($t, $files + ['maps.php' => 'readfile("/proc/self/maps");'], ['pcre.jit' => 0], workers: 2);
        $worker = $site->worker();
        $worker->warm();
        $maps = $worker->request('maps.php');
        $t->same(0, preg_match('/^\S+ .wx/m', $maps), 'the number of writable and executable mappings');
        preg_match_all('/^(\w+)-(\w+) (\S+) (\w+) .*memfd:tracejit/m', $maps, $mappings, PREG_SET_ORDER);
        $ranges = [];
        foreach ($mappings as [, $start, $end, $rights, $offset]) {
            $ranges[$rights][] = [hexdec($offset), hexdec($offset) + hexdec($end) - hexdec($start)];
        }
        $t->same(['r-xs' => 1, 'rw-s' => 1], array_map(count(...), ['r-xs' => $ranges['r-xs']] + $ranges));
        $t->true($ranges['r-xs'][0][1] <= $ranges['rw-s'][0][0], 'the writable part of the file is not the code');
    },

    'a deploy of one file keeps the rest warm' => function (Context $t) use ($files, $library, $runsSharedCode): void {
        $files += ['blog.php' => $library('blog', 3), 'news.php' => 'require __DIR__ . "/blog.php"; echo blog();'];
        $site = new Site($t, $files, workers: 2);
        [$first, $second] = [$site->worker(), $site->worker()];
        $first->warm();
        $first->warm('news.php');
        $runsSharedCode($t, $second);
        $site->write('shop.php', $library('shop', 2));
        $t->same('4000', $second->warm());
        $runsSharedCode($t, $first, '4000');
        $runsSharedCode($t, $second, '6000', 'news.php');
        $t->same(1, $first->status()['pool']['generations'], 'generations');
    },

    'a worker in an endless request keeps its code through a new generation' => function (Context $t): void {
        $body = str_repeat('$x = ($x * 3 + $i) % 1001;', 40);
        $job = static fn (int $n): string => "function job$n() {
            for (\$i = \$x = 0; \$i < 2000; \$i++) { $body } return \$x; }";
        $site = new Site($t, [
            'jobs.php' => implode(array_map($job, range(0, 99))),
            'index.php' => 'require __DIR__ . "/jobs.php"; echo ("job" . $_GET["job"])();',
            'endless.php' => 'require __DIR__ . "/jobs.php"; $results = [];
                do { $results[job0()] = touch(__DIR__ . "/began"); usleep(5000); } while (!is_file(__DIR__ . "/end"));
                $before = tracejit_status()["compiled_oplines"];
                $results[job0()] = true;
                echo implode(",", array_keys($results)), " ", (int) (tracejit_status()["compiled_oplines"] > $before);',
        ], ['tracejit.buffer_size' => '64K', 'tracejit.verify' => 0] + Context::BY_COUNTS, workers: 2);
        $worker = $site->worker();
        $expected = $worker->warm('index.php?job=0');
        $endless = $site->server->connect()->send("$site->root/endless.php");
        for ($count = 0; $count < 5000 && !is_file("$site->root/began"); $count++) {
            usleep(2000);
        }
        for ($count = 0; $count < 5000 && $worker->status()['pool']['generations'] < 3; $count++) {
            $t->same($expected, $worker->request('index.php?job=' . $count % 100));
            usleep($count < 100 ? 0 : 2000);
        }
        $t->same(3, $worker->status()['pool']['generations'], 'generations');
        touch("$site->root/end");
        $t->same("$expected 1", $endless->receive());
    },

    'a restarted pool compiles from kept profiles' => function (Context $t) use ($files): void {
        $site = new Site($t, $files, ['tracejit.cache_dir' => "{$t->folder()}/cache"], ['www' => []]);
        $site->warm();
        $site->server->reload();
        $t->same('2000', $site->warm());
        $t->true($site->status()['restored_functions'] > 0, 'profiles were restored');
    },
];
