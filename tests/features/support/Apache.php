<?php

declare(strict_types=1);

namespace Tracejit\Tests\Features;

use Tracejit\Cli\Ini;
use Tracejit\Cli\Process;
use Tracejit\Soak\ApacheSetup;
use Tracejit\Soak\Signal;
use Tracejit\Tests\Context;

require_once __DIR__ . '/../../soak/autoload.php';

/** Debian's Apache with mod_php, on loopback, serving the test's folder for as long as this object lasts. */
final class Apache
{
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
        $setup = ApacheSetup::find($t->php) ?? $t->skip("this PHP has no Apache with mod_php");
        $this->address = $setup->address;
        $t->write('generation.php', '<?php echo get_cfg_var("generation");');
        $this->configurePhp($ini);
        $log = ['file', $t->write('log', ''), 'a'];
        $command = $setup->command($t->folder(), $t->folder(), workers: 1);
        $env += ApacheSetup::environment($t->folder()) + getenv();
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
        proc_terminate($this->process, Signal::USR1);
        $this->awaitGeneration();
    }

    public function request(string $file): string
    {
        return $this->fetch($file) ?? $this->t->fail("$file got no reply\n{$this->log()}");
    }

    public function log(): string
    {
        return file_get_contents("{$this->t->folder()}/log");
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
