<?php

declare(strict_types=1);

namespace Tracejit\Soak;

use Tracejit\Cli\Failure;
use Tracejit\Cli\Process;
use Tracejit\Cli\TempFolder;

/** PHP-FPM or php-cgi on Unix sockets in a private folder, for as long as this object lasts. */
final class Server
{
    private const SIGKILL = 9;
    private const SIGUSR2 = 12;

    /** @var resource */
    private readonly mixed $process;
    private readonly int $pid;

    /** @param list<string> $command */
    private function __construct(private readonly TempFolder $folder, array $command, string $lastPool)
    {
        $log = ['file', $folder->write('log', ''), 'a'];
        $env = ['PHP_FCGI_MAX_REQUESTS' => '0', 'PHP_FCGI_CHILDREN' => '0'] + getenv();
        $this->process = proc_open($command, [['file', '/dev/null', 'r'], $log, $log], $pipes, $folder->path, $env)
            ?: throw new Failure("cannot start $command[0]");
        $this->pid = proc_get_status($this->process)['pid'];
        $this->await('start', fn (): bool => (bool) @stream_socket_client("unix://$folder->path/$lastPool"));
    }

    public function __destruct()
    {
        // FPM can miss a signal that comes while it starts.
        for ($tries = 0; proc_get_status($this->process)['running']; $tries++) {
            if ($tries % 500 === 0) {
                proc_terminate($this->process);
            }
            self::pause();
        }
    }

    /** The FPM binary of a command-line PHP: bin/php8.2 has sbin/php-fpm8.2. */
    public static function findFpm(string $cli): ?string
    {
        $cli = realpath($cli);
        $name = preg_replace('/^php/', 'php-fpm', basename($cli));
        return Process::find(dirname($cli, 2) . "/sbin/$name") ?? Process::find(dirname($cli) . "/$name");
    }

    /**
     * @param list<string> $command the binary and its ini arguments
     * @param array<string, array<string, string|int>> $pools each one's directives; it has one worker by default
     */
    public static function fpm(array $command, array $pools = ['www' => []]): self
    {
        $folder = new TempFolder();
        $config = "[global]\nerror_log = $folder->path/log\nprocess_control_timeout = 10\n";
        foreach ($pools as $name => $directives) {
            $config .= "[$name]\nlisten = $folder->path/$name\npm = static\n";
            $config .= "catch_workers_output = yes\nclear_env = no\n";
            foreach ($directives + ['pm.max_children' => 1] as $directive => $value) {
                $config .= "$directive = $value\n";
            }
        }
        $options = ['--nodaemonize', '--allow-to-run-as-root', '--fpm-config', $folder->write('fpm.conf', $config)];
        return new self($folder, [...$command, ...$options], array_key_last($pools));
    }

    /** @param list<string> $command */
    public static function cgi(array $command): self
    {
        $folder = new TempFolder();
        return new self($folder, [...$command, '-d', 'cgi.force_redirect=0', '-b', "$folder->path/www"], 'www');
    }

    public function connect(string $pool = 'www', bool $keepAlive = false): Connection
    {
        return new Connection("{$this->folder->path}/$pool", $keepAlive);
    }

    public function log(): string
    {
        return file_get_contents("{$this->folder->path}/log");
    }

    /** @return list<string> the log's lines about workers that died, other than by killWorker() */
    public function crashes(): array
    {
        $pattern = '/exited on signal (?!9 )|exited with code [^0]|AddressSanitizer|runtime error: |tracejit is off/';
        return array_values(preg_grep($pattern, explode("\n", $this->log())));
    }

    /** @return list<int> FPM's workers, oldest first */
    public function workers(): array
    {
        $starts = [];
        foreach (glob('/proc/[0-9]*', GLOB_NOSORT) as $path) {
            // The fields from the third on, which follow a name that may hold spaces.
            $fields = explode(' ', substr((string) strrchr((string) @file_get_contents("$path/stat"), ')'), 2));
            if ((int) ($fields[1] ?? 0) === $this->pid) {
                $starts[(int) basename($path)] = (int) $fields[19];
            }
        }
        asort($starts);
        return array_keys($starts);
    }

    /** Kills the youngest worker, so that the others grow old, and waits until it is gone. */
    public function killWorker(): void
    {
        $this->await('have a worker', fn (): bool => $this->workers() !== []);
        $worker = array_slice($this->workers(), -1)[0];
        Process::run(['sh', '-c', 'kill -' . self::SIGKILL . " $worker"]);
        $this->await('notice a dead worker', fn (): bool => !in_array($worker, $this->workers(), true));
    }

    /** Reloads gracefully, and waits until FPM is ready again. */
    public function reload(): void
    {
        $starts = fn (): int => substr_count($this->log(), 'ready to handle connections');
        $this->await('start', static fn (): bool => $starts() > 0);
        $before = $starts();
        proc_terminate($this->process, self::SIGUSR2);
        $this->await('reload', static fn (): bool => $starts() > $before);
    }

    /** @param \Closure(): bool $isDone */
    private function await(string $action, \Closure $isDone): void
    {
        for ($deadline = time() + 30; !$isDone(); self::pause()) {
            if (time() > $deadline || !proc_get_status($this->process)['running']) {
                proc_terminate($this->process);
                throw new Failure("the server does not $action:\n" . substr($this->log(), -2000));
            }
        }
    }

    private static function pause(): void
    {
        usleep(Process::POLL_MICROSECONDS);
    }
}
