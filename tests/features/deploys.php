<?php

declare(strict_types=1);

use Tracejit\Tests\Context;
use Tracejit\Tests\Features\Site;

require_once __DIR__ . '/support/Site.php';

/** Every version has oplines of the same number and kind, so that after a restart they lie at the same addresses. */
$library = static fn (int $version): string => "
    class Price { const TAX = $version; public \$net = $version; function gross() { return \$this->net + self::TAX; } }
    function total() {
        for (\$i = \$sum = 0; \$i < 500; \$i++) \$sum += (new Price)->gross() * $version;
        return \$sum;
    }";
$total = static fn (int $version): string => (string) (1000 * $version * $version);
$files = [
    'index.php' => 'require __DIR__ . "/library.php"; echo total();',
    'library.php' => $library(1),
    'reset.php' => 'opcache_reset();',
    'invalidate.php' => 'opcache_invalidate(__DIR__ . "/library.php", true);',
];
$unchecked = ['opcache.validate_timestamps' => 0];

/** Each has its settings, and the request that makes opcache see a new version. */
$changes = [
    'a rewritten file' => [[], null],
    'opcache_invalidate()' => [$unchecked, 'invalidate.php'],
    'opcache_reset()' => [$unchecked, 'reset.php'],
    'a rewritten file in protected memory' => [['opcache.protect_memory' => 1], null],
    'a reset of protected memory' => [['opcache.protect_memory' => 1] + $unchecked, 'reset.php'],
    'a rewritten file with restrict_api' => [['opcache.restrict_api' => '/nowhere'], null],
    'a reset with restrict_api' => [['opcache.restrict_api' => '{root}/reset.php'] + $unchecked, 'reset.php'],
    'a reset with a file cache' => [['opcache.file_cache' => '{root}'], 'reset.php'],
];

$tests = [];
foreach ($changes as $name => [$ini, $trigger]) {
    $tests["code is reused before and after $name"] = function (Context $t) use (
        $files, $library, $total, $ini, $trigger,
    ): void {
        Site::compare($t, $files, function (Site $site) use ($t, $library, $total, $trigger): void {
            $t->same($total(1), $site->warm());
            foreach ([2, 3] as $version) {
                $site->write('library.php', $library($version));
                if ($trigger !== null) {
                    $site->request($trigger);
                }
                $t->same($total($version), $site->request('index.php'));
                $site->warm();
            }
            if ($trigger === 'reset.php') {
                $site->counted('invalidations');
            }
        }, $ini);
    };
}

return $tests + [
    'code is reused after opcache restarts because it is full' => function (Context $t) use (
        $files, $library, $total,
    ): void {
        $files['restarts.php'] = 'echo opcache_get_status(false)["opcache_statistics"]["oom_restarts"];';
        $ini = ['opcache.memory_consumption' => 8, 'opcache.interned_strings_buffer' => 0];
        Site::compare($t, $files, function (Site $site) use ($t, $library, $total): void {
            $site->warm();
            for ($version = 2; $version < 14; $version++) {
                $site->write('library.php', $library($version) . 'return "' . str_repeat('x', 1 << 20) . '";');
                $t->same($total($version), $site->request('index.php'));
            }
            $site->warm();
            $t->same('1', $site->request('restarts.php'), 'the number of restarts');
            $site->counted('invalidations');
        }, $ini);
    },

    'a symbolic link switches releases, and back' => function (Context $t) use ($files, $library, $total): void {
        $releases = [];
        foreach ([1, 2] as $version) {
            $releases += ["$version/index.php" => $files['index.php'], "$version/library.php" => $library($version)];
        }
        $releases['index.php'] = 'clearstatcache(true); require realpath(__DIR__ . "/current/index.php");';
        Site::compare($t, $releases, function (Site $site) use ($t, $total): void {
            foreach ([1, 2, 1] as $version) {
                symlink("$site->root/$version", "$site->root/next");
                rename("$site->root/next", "$site->root/current");
                $t->same($total($version), $site->request('index.php'));
                $site->warm();
            }
        });
    },

    'preloaded code is reused, and calls what changes across a reset' => function (Context $t) use (
        $files, $library, $total,
    ): void {
        $files['preload.php'] = 'class Report { static $runs = 0; static function make() {
            for ($i = $sum = 0; $i < 500; $i++) { $sum += (new Price)->gross() * Price::TAX; self::$runs++; }
            return $sum + self::$runs - 500;
        } }';
        $files['index.php'] = 'require __DIR__ . "/library.php"; echo Report::make();';
        $user = trim($t->exec([$t->program('id'), '-un'])->stdout);
        Site::compare($t, $files, function (Site $site) use ($t, $library, $total): void {
            foreach ([1, 2, 3] as $version) {
                $site->write('library.php', $library($version));
                $site->request('reset.php');
                $t->same($total($version), $site->warm());
            }
        }, ['opcache.preload' => '{root}/preload.php', 'opcache.preload_user' => $user]);
    },

    'with only a file cache, code ends with its request' => function (Context $t) use ($files, $library, $total): void {
        Site::compare($t, $files, function (Site $site) use ($t, $library, $total): void {
            foreach ([1, 2, 3] as $version) {
                $site->write('library.php', $library($version));
                $t->same($total($version), $site->request('index.php'), 'the reply from the source');
                $t->same($total($version), $site->request('index.php'), 'the reply from the cache');
            }
            $site->counted('regions_entered');
            $t->same(0, $site->hasJit ? $site->status()['lasting_regions'] : 0, 'lasting_regions');
        }, ['opcache.file_cache' => '{root}', 'opcache.file_cache_only' => 1]);
    },

    'what opcache_compile_file() cached is reused' => function (Context $t) use ($files, $library, $total): void {
        $files['prime.php'] = 'var_export(opcache_compile_file(__DIR__ . "/library.php"));';
        Site::compare($t, $files, function (Site $site) use ($t, $library, $total): void {
            foreach ([1, 2] as $version) {
                $site->write('library.php', $library($version));
                $site->request('reset.php');
                $t->same('true', $site->request('prime.php'));
                $t->same($total($version), $site->warm());
            }
        });
    },
];
