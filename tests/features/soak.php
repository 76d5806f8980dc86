<?php

declare(strict_types=1);

use Tracejit\Soak\Server;
use Tracejit\Tests\Context;

require_once __DIR__ . '/../soak/autoload.php';

$tests = [];
foreach (['64M' => '3000', '64K' => '1000'] as $buffer => $requests) {
    $tests["a short soak passes with a buffer of $buffer"] = function (Context $t) use ($buffer, $requests): void {
        $outcome = $t->exec([
            $t->php, '-n', "$t->root/tests/soak/run", '--requests', $requests, '--buffer', $buffer, '--ignore-memory',
            '--module', $t->module, '--fpm', Server::findFpm($t->php) ?? $t->skip('this PHP has no FPM'),
            '-d', 'tracejit.hot_loop=20', '-d', 'tracejit.hot_func=20',
        ]);
        $t->matches('/^passed$/m', $outcome->stdout . $outcome->stderr);
    };
}
return $tests;
