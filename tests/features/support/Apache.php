<?php

declare(strict_types=1);

namespace Tracejit\Tests\Features;

use Tracejit\Cli\Ini;
use Tracejit\Cli\Process;
use Tracejit\Tests\Context;

/** Debian's Apache with mod_php, on loopback, serving the test's folder for as long as this object lasts. */
final class Apache
{
    private const BINARY = '/usr/sbin/apache2';
    private const MODULES = '/usr/lib/apache2/modules';
    private const SIGUSR1 = 10;
    private const PATIENCE_SECONDS = 30;

    /** @var resource */
    private readonly mixed $process;
    private readonly string $address;
    private int $generation = 0;

    /**
     * Skips the test if there is no mod_php for the PHP under test.
     *
     * @param array<string, string|int> $ini
     * @param array<string, string> $env
     */
    public function __construct(private readonly Context $t, array $ini, array $env = [])
    {
        $modPhp = self::findModPhp($t);
        // Under root, the workers run as another user.
        chmod($t->folder(), 0755);
        $this->address = stream_socket_get_name(stream_socket_server('tcp://127.0.0.1:0'), false);
        $t->write('generation.php', '<?php echo get_cfg_var("generation");');
        $this->configurePhp($ini);
        $log = ['file', $t->write('apache.log', ''), 'a'];
        // Apache signals its whole process group. With NO_DETACH it makes one of its own, and stays our child.
        $command = [self::BINARY, '-DNO_DETACH', '-f', $t->write('apache.conf', $this->configuration($modPhp))];
        // This keeps the machine's ini files out. An empty value would not, since proc_open() drops those.
        $env += ['PHP_INI_SCAN_DIR' => "{$t->folder()}/absent"] + getenv();
        $this->process = proc_open($command, [['file', '/dev/null', 'r'], $log, $log], $pipes, null, $env);
        $this->awaitGeneration();
    }

    public function __destruct()
    {
        proc_terminate($this->process);
        proc_close($this->process);
    }

    /**
     * Reloads gracefully with other settings, and waits until a new worker answers.
     *
     * @param array<string, string|int> $ini
     */
    public function reload(array $ini): void
    {
        $this->configurePhp($ini);
        proc_terminate($this->process, self::SIGUSR1);
        $this->awaitGeneration();
    }

    public function request(string $file): string
    {
        return $this->fetch($file) ?? $this->t->fail("$file got no reply\n{$this->log()}");
    }

    public function log(): string
    {
        return file_get_contents("{$this->t->folder()}/apache.log");
    }

    private static function findModPhp(Context $t): string
    {
        $series = $t->matches('/^\d+\.\d+/', $t->target->php->version())[0];
        $modPhp = self::MODULES . "/libphp$series.so";
        if (realpath($t->php) !== "/usr/bin/php$series") {
            $t->skip("only the system's PHP has a mod_php");
        }
        if (!is_file(self::BINARY) || !is_file($modPhp)) {
            $t->skip("apache2-bin and libapache2-mod-php$series are not installed");
        }
        return $modPhp;
    }

    private function configuration(string $modPhp): string
    {
        $folder = $this->t->folder();
        $modules = self::MODULES;
        return <<<CONFIGURATION
            ServerRoot "$folder"
            ServerName localhost
            Listen $this->address
            PidFile apache.pid
            DefaultRuntimeDir .
            ErrorLog apache.log
            User nobody
            Group nogroup
            LoadModule mpm_prefork_module $modules/mod_mpm_prefork.so
            LoadModule authz_core_module $modules/mod_authz_core.so
            LoadModule php_module $modPhp
            StartServers 1
            MinSpareServers 1
            MaxRequestWorkers 1
            DocumentRoot "$folder"
            PHPIniDir "$folder"
            SetHandler application/x-httpd-php

            CONFIGURATION;
    }

    /** @param array<string, string|int> $ini */
    private function configurePhp(array $ini): void
    {
        $ini += $this->t->target->php->has('zend opcache') ? [] : ['zend_extension' => 'opcache'];
        $ini += [
            'generation' => ++$this->generation,
            'extension' => $this->t->module,
            'tracejit.verify' => 1,
            'opcache.jit' => 'disable',
            'opcache.file_update_protection' => 0,
        ];
        $line = static fn (string $name, string|int $value): string => Ini::line($name, (string) $value) . "\n";
        $this->t->write('php.ini', implode(array_map($line, array_keys($ini), $ini)));
    }

    private function awaitGeneration(): void
    {
        $deadline = time() + self::PATIENCE_SECONDS;
        while ($this->fetch('generation.php') !== (string) $this->generation) {
            if (time() > $deadline || !proc_get_status($this->process)['running']) {
                proc_terminate($this->process);
                $this->t->fail("Apache does not answer:\n{$this->log()}");
            }
            usleep(Process::POLL_MICROSECONDS);
        }
    }

    private function fetch(string $file): ?string
    {
        $context = stream_context_create(['http' => ['timeout' => self::PATIENCE_SECONDS]]);
        $reply = @file_get_contents("http://$this->address/$file", context: $context);
        return $reply === false ? null : $reply;
    }
}
