<?php

declare(strict_types=1);

use Tracejit\Tests\Context;
use Tracejit\Tests\Features\Site;

require_once __DIR__ . '/support/Site.php';

return [
    'code that waits to be compiled does not survive a restart that no script reveals' => function (Context $t): void {
        // More gets hot than one request may compile.
        $source = 'class A { const K = 1; static $n = 0; static function m($x) { return $x + self::K; } }';
        for ($n = 0; $n < 200; $n++) {
            $source .= "function f$n() { for (\$i = 0; \$i < 300; \$i++) A::\$n += A::m(\$i); } f$n();";
        }
        $files = ['index.php' => "$source echo A::\$n;", 'reset.php' => 'opcache_reset();'];
        $files['filler.php'] = 'return "' . str_repeat('x', 1 << 20) . '";';
        $files['filler.php'] = str_repeat('echo $_GET["a"] ?? null;', 5000) . $files['filler.php'];
        Site::compare($t, $files, function (Site $site) use ($t): void {
            $t->same('9030000', $site->request('index.php'));
            $site->pool = 'other';
            $site->request('reset.php');
            $site->request('filler.php');
            $site->pool = 'www';
            // These requests end without having loaded anything from the cache.
            for ($n = 0; $n < 5; $n++) {
                $site->request('missing.php');
            }
            $t->same('9030000', $site->request('index.php'));
        }, pools: ['other' => [], 'www' => []]);
    },
];
