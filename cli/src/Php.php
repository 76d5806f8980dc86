<?php

declare(strict_types=1);

namespace Tracejit\Cli;

/** One PHP binary, and the command lines that run it as the interpreter, as opcache's JIT or as tracejit. */
final class Php
{
    /** @var list<string> lower-case names of the extensions that load without being asked for */
    private readonly array $loaded;
    private ?string $defaultModule = null;
    private bool $configuresCache = false;

    /**
     * @param list<string> $base the binary, and the arguments that every run gets
     * @param ?string $module null leaves the choice to php.ini, the module beside this command or extension_dir
     */
    private function __construct(private readonly array $base, private readonly ?string $module)
    {
        $listing = Process::run([...$base, '-m']);
        $this->loaded = explode("\n", strtolower($listing->stdout));
        if (!$this->has('core')) {
            throw new Failure("$base[0] does not run as PHP: {$listing->complaint()}");
        }
    }

    /**
     * With its ini files, as a user's script expects.
     *
     * @param list<string> $definitions each NAME=VALUE
     */
    public static function configured(string $binary, ?string $module, array $definitions = []): self
    {
        return new self([Process::locate($binary), ...Ini::verbatim($definitions)], Module::named($module));
    }

    /** Without ini files, so that results do not depend on the machine's set-up. */
    public static function isolated(string $binary, ?string $module): self
    {
        return new self([Process::locate($binary), '-n'], Module::named($module));
    }

    /**
     * Adds those of the named extensions that are installed.
     *
     * @param list<string> $names
     */
    public function withExtensions(array $names): self
    {
        $folder = $this->evaluate($this->base, 'ini_get("extension_dir")');
        $base = $this->base;
        foreach ($names as $name) {
            if (!$this->has($name) && is_file("$folder/$name.so")) {
                array_push($base, '-d', "extension=$name");
            }
        }
        return new self($base, $this->module);
    }

    public function binary(): string
    {
        return $this->base[0];
    }

    public function has(string $extension): bool
    {
        return in_array($extension, $this->loaded, true);
    }

    public function version(): string
    {
        return $this->evaluate($this->base, 'PHP_VERSION');
    }

    public function module(): string
    {
        return $this->module ?? ($this->defaultModule ??= Module::findFor($this->base[0]) ?? 'tracejit');
    }

    /**
     * @param ?bool $opcache null leaves it as configured
     * @return list<string>
     */
    public function interpreter(?bool $opcache): array
    {
        return [
            ...$this->base,
            ...$this->opcacheArguments($opcache),
            // A buffer alone turns opcache's JIT on in 8.2, and tracejit cannot run beside it.
            ...Ini::arguments(['opcache.jit' => 'disable', 'opcache.jit_buffer_size' => 0]),
            ...Ini::arguments($this->has('tracejit') ? ['tracejit.enable' => 0] : []),
        ];
    }

    /** @return list<string> */
    public function opcacheJit(): array
    {
        $settings = ['opcache.jit' => 'tracing', 'opcache.jit_buffer_size' => '128M'];
        return [...$this->interpreter(true), ...Ini::arguments($settings)];
    }

    /** @return list<string> */
    public function tracejit(?bool $opcache): array
    {
        $load = $this->has('tracejit') ? [] : ['extension' => $this->module()];
        return [...$this->interpreter($opcache), ...Ini::arguments($load + ['tracejit.enable' => 1])];
    }

    /** A rival that is silently off would be easy to beat. */
    public function requireOpcacheJit(): void
    {
        $isOn = 'function_exists("opcache_get_status") && (opcache_get_status(false)["jit"]["on"] ?? false)';
        if ($this->evaluate($this->opcacheJit(), $isOn) !== true) {
            throw new Failure("opcache's JIT does not start in {$this->binary()}; it needs opcache, and no Xdebug");
        }
    }

    /** PHP only warns about a module that does not load, and every comparison would then pass. */
    public function requireTracejit(): void
    {
        if ($this->module !== null && $this->has('tracejit')) {
            throw new Failure("php.ini already loads tracejit, so $this->module cannot be used; drop one of the two");
        }
        $command = $this->tracejit(null);
        [$status, $this->configuresCache] = $this->evaluate(
            $command,
            '[function_exists("tracejit_status") ? tracejit_status() : null, (bool) ini_get("tracejit.cache_dir")]',
        );
        if ($status === null) {
            $attempt = Process::run([...$command, '-d', 'display_startup_errors=1', '-v']);
            preg_match('/Warning: +(.*?) in Unknown on line/s', $attempt->stdout . $attempt->stderr, $warning);
            throw new Failure(
                "{$this->binary()} does not load {$this->module()}; build it for this PHP and name it with --module\n"
                . trim($warning[1] ?? ''),
            );
        }
        if (!$status['enabled']) {
            throw new Failure("tracejit stays off in {$this->binary()}: {$status['disabled_reason']}\n"
                . '`tracejit doctor` names the ini line at fault, and the mildest remedy.');
        }
    }

    /** Whether the ini files name a folder for kept profiles. It is known once requireTracejit() has run. */
    public function configuresCache(): bool
    {
        return $this->configuresCache;
    }

    /** @return list<string> */
    private function opcacheArguments(?bool $opcache): array
    {
        if ($opcache !== true) {
            return Ini::arguments($opcache === false ? ['opcache.enable' => 0] : []);
        }
        return Ini::arguments(($this->has('zend opcache') ? [] : ['zend_extension' => 'opcache']) + [
            'opcache.enable' => 1,
            'opcache.enable_cli' => 1,
            // Otherwise a file written in the last two seconds is not cached.
            'opcache.file_update_protection' => 0,
        ]);
    }

    /**
     * Goes through files because php-cgi has no -r, and start-up warnings share standard output.
     *
     * @param list<string> $command
     */
    public function evaluate(array $command, string $expression): mixed
    {
        $folder = new TempFolder();
        $source = "<?php file_put_contents(__DIR__ . '/answer', json_encode($expression));";
        $script = $folder->write('probe.php', $source);
        $outcome = Process::run([...$command, $script], timeout: 60);
        if ($outcome->status !== 0 || !is_file("$folder->path/answer")) {
            throw new Failure(implode(' ', $command) . " cannot run a script: {$outcome->complaint()}");
        }
        return json_decode(file_get_contents("$folder->path/answer"), true);
    }
}
