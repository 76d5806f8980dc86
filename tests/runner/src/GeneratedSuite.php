<?php

declare(strict_types=1);

namespace Tracejit\Tests;

use Tracejit\Cli\Process;

/** A short run of the program generator. */
final class GeneratedSuite implements Suite
{
    private const PROGRAMS = 100;
    /** Each runs three times under the JIT. */
    private const WITH_CACHE = 25;
    /** Each serves about ten requests. */
    private const SERVERS = 12;

    public function tests(Target $target): iterable
    {
        yield self::PROGRAMS . " programs from seed $target->seed"
            => static fn () => self::campaign($target, self::PROGRAMS);
        yield self::WITH_CACHE . " programs with whole and damaged caches, from seed $target->seed"
            => static fn () => self::campaign($target, self::WITH_CACHE, '--cache');
        foreach (['--requests' => 'requests', '--pool' => 'the workers of a pool'] as $option => $span) {
            $name = self::SERVERS . " programs that span $span, from seed $target->seed";
            yield $name => static function () use ($target, $option): void {
                if ($target->cgi() === null) {
                    throw new Skipped("there is no php-cgi beside {$target->php->binary()}");
                }
                self::campaign($target, self::SERVERS, $option);
            };
        }
    }

    private static function campaign(Target $target, int $count, string ...$options): void
    {
        $outcome = Process::run([
            PHP_BINARY, '-n', '-d', 'memory_limit=1G', dirname(__DIR__, 2) . '/generator/run',
            '--php', $target->php->binary(),
            '--module', $target->php->module(),
            '--seed', (string) $target->seed,
            '--count', (string) $count,
            ...$options,
        ], timeout: 10 * $target->timeout);
        if ($outcome->status !== 0) {
            throw new Failed($outcome->ending() . "\n" . trim(substr($outcome->stdout . $outcome->stderr, -6000)));
        }
    }
}
