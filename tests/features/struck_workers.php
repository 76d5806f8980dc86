<?php

declare(strict_types=1);

// A worker that is killed or stopped in the middle of its work on shared code harms no other.

use Tracejit\Soak\Ambush;
use Tracejit\Soak\Server;
use Tracejit\Soak\Signal;
use Tracejit\Tests\Context;
use Tracejit\Tests\Features\Site;

require_once __DIR__ . '/support/Site.php';

$files = [
    'index.php' => 'function work() { for ($i = $sum = 0; $i < 1000; $i++) $sum += $i; return $sum; } echo work();',
    'pid.php' => 'echo getmypid();',
];

$tests = [];
foreach (['killed' => Signal::KILL, 'stopped' => Signal::STOP] as $fate => $blow) {
    foreach (['recording', 'compiling', 'writing', 'publishing'] as $place) {
        $tests["the pool warms up although a worker is $fate while $place"] = function (Context $t) use (
            $files,
            $place,
            $blow,
        ): void {
            $ambush = new Ambush($t->module);
            $site = new Site($t, $files, Context::BY_COUNTS, workers: 2, env: $ambush->environment);
            $doomed = $site->server->connect(keepAlive: true);
            $victim = (int) $site->request('pid.php', over: $doomed);
            $other = $site->worker();
            $other->status();
            $ambush->lay($place, $blow, $victim);
            $doomed->send("$site->root/index.php");
            for ($count = 0; $count < 5000 && !in_array(Server::stateOf($victim)[0], ['T', 'Z', ''], true); $count++) {
                usleep(2000);
            }
            $t->same([[$victim, $place, $blow]], $ambush->newVictims(), 'the victims');

            // A stopped worker keeps its turn to compile for a second.
            for ($count = 0; $count < 1000 && $other->status()['lasting_regions'] === 0; $count++) {
                $t->same('499500', $other->request('index.php'));
                usleep(10_000);
            }
            $t->same('499500', $other->warm());
            if ($blow === Signal::STOP) {
                Signal::send(Signal::CONTINUE, $victim);
                $t->same('499500', $doomed->receive());
                $t->same('499500', $site->request('index.php', over: $doomed));
            }
            $t->same([0, []], [$other->status()['pool']['errors'], $site->server->crashes()]);
            unset($doomed, $other);
        };
    }
}
return $tests;
