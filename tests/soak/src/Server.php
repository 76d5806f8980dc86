<?php

declare(strict_types=1);

namespace Tracejit\Soak;

use Tracejit\Cli\Failure;
use Tracejit\Cli\Process;
use Tracejit\Cli\TempFolder;

/** PHP-FPM or php-cgi on Unix sockets in a private folder, or Apache on loopback, for as long as this object lasts. */
final class Server
{
    /** @var resource */
    private readonly mixed $process;
    public readonly int $pid;

    /**
     * @param list<string> $command
     * @param array<string, string> $env
     * @param string $address the last at which it listens
     * @param ?int $reloadSignal null if it cannot reload
     */
    private function __construct(
        private readonly TempFolder $folder,
        array $command,
        array $env,
        private readonly string $address,
        private readonly ?int $reloadSignal,
    ) {
        $log = ['file', $folder->write('log', ''), 'a'];
        $env += getenv();
        $this->process = proc_open($command, [['file', '/dev/null', 'r'], $log, $log], $pipes, $folder->path, $env)
            ?: throw new Failure("cannot start $command[0]");
        $this->pid = proc_get_status($this->process)['pid'];
        $this->await('start', static fn (): bool => (bool) @stream_socket_client($address));
    }

    public function __destruct()
    {
        $workers = $this->workers();
        // FPM can miss a signal that comes while it starts.
        for ($tries = 0; proc_get_status($this->process)['running']; $tries++) {
            if ($tries % 500 === 0) {
                proc_terminate($this->process);
            }
            self::pause();
        }
        // php-cgi does not wait for its children, nor end those that are busy or stopped.
        for ($deadline = time() + 5; $workers = array_filter($workers, self::isAlive(...)); self::pause()) {
            if (time() > $deadline) {
                Signal::send(Signal::KILL, ...$workers);
            }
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
     * @param array<string, string> $env
     */
    public static function fpm(array $command, array $pools = ['www' => []], array $env = []): self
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
        $address = "unix://$folder->path/" . array_key_last($pools);
        return new self($folder, [...$command, ...$options], $env, $address, Signal::USR2);
    }

    /**
     * @param list<string> $command
     * @param int $children without any, it is its own worker
     * @param array<string, string> $env
     */
    public static function cgi(array $command, int $children = 0, int $maxRequests = 0, array $env = []): self
    {
        $folder = new TempFolder();
        $command = [...$command, '-d', 'cgi.force_redirect=0', '-b', "$folder->path/www"];
        $env += ['PHP_FCGI_MAX_REQUESTS' => "$maxRequests", 'PHP_FCGI_CHILDREN' => "$children"];
        return new self($folder, $command, $env, "unix://$folder->path/www", null);
    }

    /** @param array<string, string> $env */
    public static function apache(ApacheSetup $setup, string $ini, string $root, int $workers, array $env = []): self
    {
        $folder = new TempFolder();
        $folder->write('php.ini', $ini);
        $command = $setup->command($folder->path, $root, $workers);
        $env += ApacheSetup::environment($folder->path);
        return new self($folder, $command, $env, "tcp://$setup->address", Signal::USR1);
    }

    public function connect(string $pool = 'www', bool $keepAlive = false): Connection|HttpConnection
    {
        return str_starts_with($this->address, 'tcp://')
            ? new HttpConnection(substr($this->address, strlen('tcp://')))
            : new Connection("{$this->folder->path}/$pool", $keepAlive);
    }

    public function log(): string
    {
        return file_get_contents("{$this->folder->path}/log");
    }

    /** @return list<string> the log's lines about workers that died, other than by SIGKILL */
    public function crashes(): array
    {
        $pattern = '/exited on signal (?!9 )|exited with code [^0]|exit signal|AddressSanitizer|runtime error: |'
            . 'tracejit is off/';
        return array_values(preg_grep($pattern, explode("\n", $this->log())));
    }

    /** @return list<int> oldest first */
    public function workers(): array
    {
        $starts = [];
        foreach (glob('/proc/[0-9]*', GLOB_NOSORT) as $path) {
            $fields = self::stateOf((int) basename($path));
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
        Signal::send(Signal::KILL, $worker);
        $this->await('notice a dead worker', fn (): bool => !in_array($worker, $this->workers(), true));
    }

    /** The memory of shared code and its tables, in all generations that have not been given back. */
    public function sharedKib(): int
    {
        clearstatcache();
        $isShared = static fn (string $link): bool => str_starts_with((string) @readlink($link), '/memfd:tracejit');
        $blocks = static fn (string $link): int => @stat($link)['blocks'] ?? 0;
        return intdiv(array_sum(array_map($blocks, array_filter(glob("/proc/$this->pid/fd/*"), $isShared))), 2);
    }

    public function canReload(): bool
    {
        return $this->reloadSignal !== null;
    }

    /** Reloads gracefully, and waits until the server is ready again. */
    public function reload(): void
    {
        $starts = fn (): int => preg_match_all('/ready to handle connections|resuming normal operations/', $this->log());
        $this->await('start', static fn (): bool => $starts() > 0);
        $before = $starts();
        proc_terminate($this->process, $this->reloadSignal);
        $this->await('reload', static fn (): bool => $starts() > $before);
    }

    /** @return list<string> the fields of its `stat` from the third on, which follow a name that may hold spaces */
    public static function stateOf(int $process): array
    {
        return explode(' ', substr((string) strrchr((string) @file_get_contents("/proc/$process/stat"), ')'), 2));
    }

    private static function isAlive(int $process): bool
    {
        return !in_array(self::stateOf($process)[0], ['', 'Z', 'X'], true);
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
