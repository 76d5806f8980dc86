<?php

declare(strict_types=1);

namespace Tracejit\Tests;

use Tracejit\Cli\Ini;
use Tracejit\Cli\Outcome;
use Tracejit\Cli\Php;
use Tracejit\Cli\Process;
use Tracejit\Cli\TempFolder;

/** The PHP and the module under test. */
final class Target
{
    /** @param int $seed for exit stress */
    public function __construct(
        public readonly Php $php,
        public readonly int $seed = 1,
        public readonly bool $sanitized = false,
        public readonly float $timeout = 60,
    ) {
    }

    public function on(Php $php): self
    {
        return new self($php, $this->seed, $this->sanitized, $this->timeout);
    }

    /** The same PHP's CGI binary, which lies beside it: php8.2 has php-cgi8.2. Null if it is not installed. */
    public function cgi(): ?self
    {
        $cli = realpath($this->php->binary());
        $binary = Process::find(dirname($cli) . '/' . preg_replace('/^php/', 'php-cgi', basename($cli)));
        return $binary === null ? null : $this->on(Php::isolated($binary, $this->php->module()));
    }

    /**
     * @param list<string> $arguments PHP's options, the script and its arguments
     * @param array<string, string> $env
     */
    public function interpret(array $arguments, bool $opcache, array $env = [], ?string $folder = null): Outcome
    {
        return $this->launch([...$this->php->interpreter($opcache), ...$arguments], new TempFolder(), $env, $folder);
    }

    /**
     * Runs under the module, with the verifier on.
     *
     * @param list<string> $arguments
     * @param array<string, string|int> $settings
     * @param array<string, string> $env
     */
    public function jit(array $arguments, bool $opcache, array $settings, array $env = [], ?string $folder = null): Run
    {
        $scratch = new TempFolder();
        $settings += ['tracejit.verify' => 1, 'tracejit.stats_file' => "$scratch->path/stats.json"];
        $command = [...$this->php->tracejit($opcache), ...Ini::arguments($settings), ...$arguments];
        $outcome = $this->launch($command, $scratch, $env, $folder);
        $stats = (string) $settings['tracejit.stats_file'];
        $json = is_file($stats) ? file_get_contents($stats) : '';
        return new Run($outcome, $json === '' ? [] : json_decode($json, true, flags: JSON_THROW_ON_ERROR));
    }

    /**
     * @param list<string> $command
     * @param array<string, string> $env
     */
    private function launch(array $command, TempFolder $scratch, array $env, ?string $folder): Outcome
    {
        // Programs that span requests keep their state here, and each process must start without any.
        $state = "$scratch->path/state";
        mkdir($state);
        return Process::run($command, $env + ['HAZARD_STATE' => $state], $folder, $this->timeout);
    }
}
