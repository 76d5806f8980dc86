<?php

declare(strict_types=1);

use Tracejit\Cli\Outcome;
use Tracejit\Soak\Server;
use Tracejit\Tests\Context;

require_once __DIR__ . '/../soak/autoload.php';

$serve = static function (Context $t, string $page, string ...$options): Outcome {
    if ($t->sanitized || Server::findFpm($t->php) === null) {
        $t->skip('it needs FPM and the ordinary build');
    }
    $command = [$t->php, '-n', "$t->root/bench/serve", '--module', $t->module, '--warm-up', '20', '--batch', '4'];
    return $t->exec([...$command, ...$options, $t->write('index.php', "<?php $page")]);
};

return [
    'a site is timed on three engines, and its pool compiles' => function (Context $t) use ($serve): void {
        $page = 'for ($i = $sum = 0; $i < 200000; $i++) $sum += $i % $_GET["n"];
            echo $sum, "<", getmypid(), "></html>";';
        $queries = ['--query', 'n=7', '--query', '/?n=9'];
        $outcome = $serve($t, $page, '--ignore', '/<\d+>/', '--max-requests', '5', ...$queries);
        $t->same(0, $outcome->status, $outcome->complaint());
        $t->matches('/^interpreter .*^opcache-jit .*^tracejit .*^its pool: [1-9]\d* regions/ms', $outcome->stdout);
    },
    'a reply that differs between engines is a failure' => function (Context $t) use ($serve): void {
        $outcome = $serve($t, 'echo (int) extension_loaded("tracejit"), "</html>";');
        $t->true($outcome->status !== 0, 'it fails');
        $t->contains('tracejit gives a different reply', $outcome->stderr);
    },
    'an error page is not timed' => function (Context $t) use ($serve): void {
        $outcome = $serve($t, 'echo "no database";');
        $t->true($outcome->status !== 0, 'it fails');
        $t->contains('interpreter does not serve \'\': it gives "no database"', $outcome->stderr);
    },
];
