<?php

declare(strict_types=1);

namespace Tracejit\Tests;

use Tracejit\Cli\Process;

/** A short run of the program generator. */
final class GeneratedSuite implements Suite
{
    private const PROGRAMS = 60;

    public function tests(Target $target): iterable
    {
        yield self::PROGRAMS . " programs from seed $target->seed" => static function () use ($target): void {
            $outcome = Process::run([
                PHP_BINARY, '-n', '-d', 'memory_limit=1G', dirname(__DIR__, 2) . '/generator/run',
                '--php', $target->php->binary(),
                '--module', $target->php->module(),
                '--seed', (string) $target->seed,
                '--count', (string) self::PROGRAMS,
            ], timeout: 10 * $target->timeout);
            if ($outcome->status !== 0) {
                throw new Failed($outcome->ending() . "\n" . trim(substr($outcome->stdout . $outcome->stderr, -6000)));
            }
        };
    }
}
