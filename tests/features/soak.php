<?php

declare(strict_types=1);

use Tracejit\Soak\ApacheSetup;
use Tracejit\Soak\Server;
use Tracejit\Tests\Context;

require_once __DIR__ . '/../soak/autoload.php';

$tests = [];
foreach ([['fpm', '64M', '2000'], ['fpm', '64K', '1000'], ['cgi', '64K', '1000'], ['apache', '1M', '600']] as $case) {
    $tests["a short soak passes under $case[0] with a buffer of $case[1]"] = function (Context $t) use ($case): void {
        [$server, $buffer, $requests] = $case;
        $isThere = match ($server) {
            'fpm' => Server::findFpm($t->php),
            'cgi' => Server::findFpm($t->php) === null && $t->target->cgi(),
            'apache' => !$t->sanitized && ApacheSetup::find($t->php),
        };
        if (!$isThere) {
            $t->skip("this PHP is soaked under another server than $server");
        }
        $outcome = $t->exec([
            $t->php, '-n', "$t->root/tests/soak/run", '--requests', $requests, '--buffer', $buffer, '--ignore-memory',
            '--module', $t->module, '--server', $server, '-d', 'tracejit.hot_loop=20', '-d', 'tracejit.hot_func=20',
        ]);
        $t->matches('/^passed$/m', $outcome->stdout . $outcome->stderr);
    };
}
return $tests;
