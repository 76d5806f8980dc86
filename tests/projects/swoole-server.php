<?php

declare(strict_types=1);

// A Swoole server that asks itself for pages from several coroutines, checks them, and stops.

use Swoole\Coroutine;
use Swoole\Http\Request;
use Swoole\Http\Response;
use Swoole\Http\Server;

const ROUNDS = 200000;
const CLIENTS = 8;

/** It switches to another coroutine from within its hot loop. */
function weigh(int $factor): int
{
    for ($i = $sum = 0; $i < ROUNDS; $i++) {
        $sum += $i * $factor;
        if ($i % 50000 === 0) {
            Coroutine::sleep(0.001);
        }
    }
    return $sum;
}

$rightReplies = new Swoole\Atomic();
$server = new Server('127.0.0.1', 0, SWOOLE_PROCESS);
$server->set(['worker_num' => 2]);
$server->on('request', static function (Request $request, Response $response): void {
    $weight = weigh((int) $request->get['factor']);
    $response->end($weight . (tracejit_status()['regions_entered'] > 0 ? ' compiled' : ''));
});
$server->on('workerStart', static function (Server $server, int $worker) use ($rightReplies): void {
    if ($worker !== 0) {
        return;
    }
    $ask = static function (int $factor) use ($server, $rightReplies): void {
        $client = new Coroutine\Http\Client('127.0.0.1', $server->port);
        $client->get("/?factor=$factor");
        $rightReplies->add((int) ($client->body === $factor * ROUNDS * (ROUNDS - 1) / 2 . ' compiled'));
    };
    Coroutine\map(range(1, CLIENTS), $ask);
    $server->shutdown();
});
$server->start();
exit($rightReplies->get() === CLIENTS ? 0 : 1);
