<?php

declare(strict_types=1);

namespace Tracejit\Generator\Runner;

use Tracejit\Generator\Program\Random;

/** The settings that a seed runs under. */
final class Mode
{
    /** @var array<string, int|string> for both runs, since opcache's optimiser changes behaviour too */
    private array $engine = [];
    /** @var array<string, int|string> */
    private array $jit = ['tracejit.verify' => 1];
    /** @var non-empty-list<string> */
    private array $launcher;

    public function __construct(public readonly int $seed, Php $php, private readonly Options $options)
    {
        $random = new Random($seed, 'mode');
        if ($random->chance($options->requests ? 90 : 50)) {
            $this->engine = ($php->hasOpcacheBuiltIn ? [] : ['zend_extension' => 'opcache'])
                + ['opcache.enable_cli' => 1, 'opcache.file_update_protection' => 0];
        } elseif ($php->hasOpcacheBuiltIn) {
            // It is on by default in php-cgi, where a file's age would then decide whether it is cached.
            $this->engine = ['opcache.enable' => 0];
        }
        $eager = $random->chance(40);
        foreach (['hot_loop', 'hot_func', 'hot_side_exit'] as $threshold) {
            $this->jit["tracejit.$threshold"] = $eager ? 1 : $random->between(2, 20);
        }
        if ($random->chance(30)) {
            $this->jit['tracejit.stress_exits'] = max(1, $seed);
        }
        if ($random->chance(20)) {
            // PHP 8.2 has no such limit, and ignores the setting. Much less would leave compiled code no room.
            $this->engine['zend.max_allowed_stack_size'] = $random->pick(['320K', '512K', '1M']);
        }
        $this->launcher = [$php->binary, '-n'];
        if ($options->requests) {
            // A worker drops its lasting code at most once in 50 requests, so a few cases go beyond that.
            $requests = $random->chance(4) ? 56 : $random->between(8, 14);
            $this->launcher = [$php->cgi(), '-n', '-q', '-T', (string) $requests];
            if ($options->pool) {
                $shape = [$random->between(2, 4), $random->pick([0, 0, 1, 2, 3]), $requests];
                $this->launcher = [PHP_BINARY, '-n', dirname(__DIR__) . '/serve', ...array_map(strval(...), $shape), $php->cgi(), '-n'];
            }
            // Without timestamps, only the program decides when a file is compiled again.
            $this->engine += ['html_errors' => 0, 'opcache.validate_timestamps' => 0];
            // Opcache's optimiser needs more than the usual limit for thousands of classes in one file.
            $this->engine['memory_limit'] = '1G';
        }
    }

    /** @return non-empty-list<string> */
    public function interpreter(string $file): array
    {
        return $this->command([], $file);
    }

    public function usesCache(): bool
    {
        return $this->options->cache;
    }

    /** @return non-empty-list<string> */
    public function jit(string $file, string $statsFile): array
    {
        $module = $this->options->module;
        $files = ['tracejit.stats_file' => $statsFile . ($this->options->pool ? '.%p' : '')] + ($this->usesCache() ? ['tracejit.cache_dir' => "$file.cache"] : []);
        return $this->command($module === null ? [] : ['extension' => $module] + $this->jit + $files, $file);
    }

    /**
     * @param array<string, int|string> $settings
     * @return non-empty-list<string>
     */
    private function command(array $settings, string $file): array
    {
        $command = $this->launcher;
        foreach (array_merge($this->engine, $settings, $this->options->settings) as $name => $value) {
            array_push($command, '-d', "$name=$value");
        }
        return [...$command, $file];
    }
}
