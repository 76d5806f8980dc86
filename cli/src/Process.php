<?php

declare(strict_types=1);

namespace Tracejit\Cli;

/** Runs commands, without a shell. */
final class Process
{
    public const POLL_MICROSECONDS = 1000;
    /** A miscompiled loop can print without end. */
    private const MAX_OUTPUT_BYTES = 512 << 20;

    /**
     * Runs a command and collects its output. In a fiber it suspends while it waits, so several can run at once.
     *
     * @param list<string> $command
     * @param array<string, string> $env added to this process's environment
     */
    public static function run(
        array $command,
        array $env = [],
        ?string $folder = null,
        float $timeout = INF,
        string $stdin = '/dev/null',
    ): Outcome {
        // Files, unlike pipes, never fill up and need no end-of-file from a forked child.
        $stdout = tmpfile() ?: throw new Failure('cannot create a file in ' . sys_get_temp_dir());
        $stderr = tmpfile() ?: throw new Failure('cannot create a file in ' . sys_get_temp_dir());
        $command[0] = self::locate($command[0]);
        // proc_open() drops empty variables from an environment that it is given.
        $env = $env === [] ? null : $env + getenv();
        $process = proc_open($command, [['file', $stdin, 'r'], $stdout, $stderr], $pipes, $folder, $env)
            ?: throw new Failure("cannot start $command[0]");
        $deadline = hrtime(true) + $timeout * 1e9;
        $timedOut = false;
        while (($state = proc_get_status($process))['running']) {
            if (hrtime(true) > $deadline || fstat($stdout)['size'] + fstat($stderr)['size'] > self::MAX_OUTPUT_BYTES) {
                $timedOut = proc_terminate($process, 9);
            }
            \Fiber::getCurrent() ? \Fiber::suspend() : usleep(self::POLL_MICROSECONDS);
        }
        proc_close($process);
        rewind($stdout);
        rewind($stderr);
        return new Outcome(
            stream_get_contents($stdout),
            stream_get_contents($stderr),
            self::status($state),
            $state['signaled'],
            $timedOut,
        );
    }

    /**
     * Runs a command on this process's own standard streams, and gives its exit status.
     *
     * @param list<string> $command
     * @param ?\Closure(): void $meanwhile is called again and again while it runs
     */
    public static function attach(array $command, ?\Closure $meanwhile = null): int
    {
        $process = proc_open($command, [], $pipes) ?: throw new Failure("cannot start $command[0]");
        if (function_exists('pcntl_signal')) {
            pcntl_async_signals(true);
            foreach ([SIGTERM, SIGHUP, SIGUSR1, SIGUSR2] as $signal) {
                pcntl_signal($signal, static fn (): bool => proc_terminate($process, $signal));
            }
            // A terminal sends these to the command too, which decides whether they end it.
            pcntl_signal(SIGINT, SIG_IGN);
            pcntl_signal(SIGQUIT, SIG_IGN);
        }
        // proc_close() would wait too, but cannot tell a signal from an exit status.
        while (($state = proc_get_status($process))['running']) {
            $meanwhile?->__invoke();
            usleep(self::POLL_MICROSECONDS);
        }
        return self::status($state);
    }

    /** The absolute path of a program, found as a shell would. */
    public static function locate(string $program): string
    {
        return self::find($program) ?? throw new Failure("cannot find the program $program");
    }

    public static function find(string $program): ?string
    {
        $folders = explode(':', (string) getenv('PATH'));
        $candidates = str_contains($program, '/')
            ? [$program]
            : array_map(static fn (string $folder): string => "$folder/$program", $folders);
        foreach ($candidates as $path) {
            if (is_file($path) && is_executable($path)) {
                return str_starts_with($path, '/') ? $path : getcwd() . "/$path";
            }
        }
        return null;
    }

    /** @param array{signaled: bool, termsig: int, exitcode: int} $state */
    private static function status(array $state): int
    {
        return $state['signaled'] ? 128 + $state['termsig'] : $state['exitcode'];
    }
}
