<?php

declare(strict_types=1);

use function Tracejit\Cli\autoload;

require __DIR__ . '/../../cli/src/autoload.php';

autoload('Tracejit\Bench', __DIR__ . '/../../bench/src');
autoload('Tracejit\Tests', __DIR__ . '/src');

ini_set('memory_limit', '-1');
error_reporting(E_ALL);
// A warning in a test, such as a missing key in the statistics, must not let it pass.
set_error_handler(static function (int $level, string $message, string $file, int $line): bool {
    return error_reporting() & $level ? throw new ErrorException($message, 0, $level, $file, $line) : false;
});
