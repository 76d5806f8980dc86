<?php

declare(strict_types=1);

namespace Tracejit\Soak;

use Tracejit\Cli\Process;

/** Linux's numbers, since the tests run without pcntl and posix. */
final class Signal
{
    public const KILL = 9;
    public const USR1 = 10;
    public const USR2 = 12;
    public const CONTINUE = 18;
    public const STOP = 19;
    public const FIRST_REAL_TIME = 34;

    public static function send(int $signal, int ...$processes): void
    {
        Process::run(['sh', '-c', "kill -$signal " . implode(' ', $processes)]);
    }
}
