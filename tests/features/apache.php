<?php

declare(strict_types=1);

// Unlike FPM, Apache reloads PHP inside one process.

use Tracejit\Tests\Context;
use Tracejit\Tests\Features\Apache;

require_once __DIR__ . '/support/Apache.php';

/** Gives the settings of a site whose only loop is in preloaded code. */
$preloadedSite = static function (Context $t): array {
    $t->write('index.php', '<?php
        $before = tracejit_status()["compiled_oplines"] ?? 0;
        echo work(), " ", (tracejit_status()["compiled_oplines"] ?? 0) > $before ? "compiled" : "interpreted";');
    $t->write('reason.php', '<?php echo tracejit_status()["disabled_reason"];');
    return [
        'opcache.preload' => $t->write('preload.php', '<?php
            function work() { for ($i = $sum = 0; $i < 100000; $i++) $sum += $i; return $sum; }'),
        'opcache.preload_user' => 'nobody',
        'tracejit.count_oplines' => 1,
    ];
};

$tests = [];

foreach (['is unloaded' => [], 'stays loaded' => ['ZEND_DONT_UNLOAD_MODULES' => '1']] as $fate => $env) {
    $tests["a reload starts afresh when the module $fate"] = function (Context $t) use ($preloadedSite, $env): void {
        $ini = $preloadedSite($t);
        $conflict = ['opcache.jit' => 'off', 'opcache.jit_buffer_size' => '16M'];
        $apache = new Apache($t, $ini, $env);
        $t->same('4999950000 compiled', $apache->request('index.php'), 'the first reply');

        $apache->reload($conflict + $ini);
        $t->same('4999950000 interpreted', $apache->request('index.php'), 'the reply beside a conflict');
        $t->contains('opcache.jit=disable', $apache->request('reason.php'));

        $apache->reload($ini);
        $t->same('', $apache->request('reason.php'), 'the reason once the conflict is gone');
        $t->same('4999950000 compiled', $apache->request('index.php'), 'the reply once the conflict is gone');
        $t->same(1, substr_count($apache->log(), 'tracejit is off'), 'the number of messages');
        $t->lacks('exit signal', $apache->log());
    };
}

return $tests + [
    'a reload lets go of the module' => function (Context $t) use ($preloadedSite): void {
        if ($t->sanitized) {
            $t->skip("the sanitizers' environment keeps modules loaded");
        }
        $ini = $preloadedSite($t);
        $t->write('maps.php', '<?php readfile("/proc/self/maps");');
        $apache = new Apache($t, $ini);
        $t->contains(realpath($t->module), $apache->request('maps.php'));

        copy($t->module, $upgrade = "{$t->folder()}/upgraded.so");
        $apache->reload(['extension' => $upgrade] + $ini);
        $t->lacks(realpath($t->module), $apache->request('maps.php'));
        $t->same('4999950000 compiled', $apache->request('index.php'));
    },
];
