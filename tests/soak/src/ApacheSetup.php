<?php

declare(strict_types=1);

namespace Tracejit\Soak;

/** How to run Debian's Apache with mod_php, on loopback and with none of the machine's settings. */
final class ApacheSetup
{
    private const BINARY = '/usr/sbin/apache2';
    private const MODULES = '/usr/lib/apache2/modules';

    public readonly string $address;

    /** @param bool $isThreaded whether the workers are the threads of one process of the event MPM */
    public function __construct(private readonly string $modPhp, private readonly bool $isThreaded = false)
    {
        $this->address = stream_socket_get_name(stream_socket_server('tcp://127.0.0.1:0'), false);
    }

    /** Gives null unless it is the system's PHP, and apache2-bin and libapache2-mod-php are installed. */
    public static function find(string $cli): ?self
    {
        $isSystems = preg_match('~^/usr/bin/php(\d+\.\d+)$~', realpath($cli), $series);
        return $isSystems && is_file(self::BINARY) && is_file($modPhp = self::MODULES . "/libphp$series[1].so")
            ? new self($modPhp)
            : null;
    }

    /**
     * Writes the configuration into $folder, which also has php.ini and gets the file `log`.
     *
     * @return list<string>
     */
    public function command(string $folder, string $documentRoot, int $workers): array
    {
        // Under root, the workers run as another user.
        chmod($folder, 0755);
        chmod($documentRoot, 0755);
        $modules = self::MODULES;
        $mpm = $this->isThreaded ? 'mpm_event' : 'mpm_prefork';
        $shape = $this->isThreaded
            ? "StartServers 1\nThreadsPerChild $workers\nMinSpareThreads 1"
            : "StartServers $workers\nMinSpareServers $workers";
        file_put_contents("$folder/apache.conf", <<<CONFIGURATION
            ServerRoot "$folder"
            ServerName localhost
            Listen $this->address
            PidFile apache.pid
            DefaultRuntimeDir .
            ErrorLog log
            User nobody
            Group nogroup
            LoadModule {$mpm}_module $modules/mod_$mpm.so
            LoadModule authz_core_module $modules/mod_authz_core.so
            LoadModule php_module $this->modPhp
            $shape
            MaxRequestWorkers $workers
            DocumentRoot "$documentRoot"
            PHPIniDir "$folder"
            SetHandler application/x-httpd-php

            CONFIGURATION);
        // Apache signals its whole process group. With NO_DETACH it makes one of its own, and stays our child.
        return [self::BINARY, '-DNO_DETACH', '-f', "$folder/apache.conf"];
    }

    /**
     * It keeps the machine's ini files out. An empty value would not, since proc_open() drops those.
     *
     * @return array<string, string>
     */
    public static function environment(string $folder): array
    {
        return ['PHP_INI_SCAN_DIR' => "$folder/absent"];
    }
}
