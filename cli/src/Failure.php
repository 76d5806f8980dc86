<?php

declare(strict_types=1);

namespace Tracejit\Cli;

/** A problem that the user can fix, reported as one message without a backtrace. */
final class Failure extends \RuntimeException
{
    /** @param \Closure(): int $main gives the exit status */
    public static function exitWith(string $program, \Closure $main): never
    {
        try {
            exit($main());
        } catch (Failure $failure) {
            fwrite(STDERR, "$program: {$failure->getMessage()}\n");
            exit(2);
        }
    }
}
