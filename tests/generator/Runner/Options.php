<?php

declare(strict_types=1);

namespace Tracejit\Generator\Runner;

final class Options
{
    public const USAGE = <<<'TEXT'
        usage: run --module SO [options]
        Compares the JIT with the interpreter on generated programs.

          --module SO    the extension; "none" checks only the programs, on the interpreter
          --sanitized    the module is the sanitizer build
          --requests     make programs that serve several requests, under the php-cgi beside the PHP
          --pool         the same, with the requests going in turn to several workers that share their code
          --cache        run the JIT three times: afresh, with the profiles that it kept, and with those damaged
          --php BIN      the PHP to test (default: the one that runs this)
          --seed FIRST   the first seed (default 1)
          --count N      how many programs (default 200)
          --stop-after N stop once so many have failed
          --jobs N       how many at once (default 2)
          -d NAME=VALUE  a setting for both runs; it overrides the seed's own
          --timeout S    seconds for one run (default 20, or 100 with --requests)
          --keep DIR     where failing programs go (default: a new temporary directory)
          --no-shrink    report failures as they are (otherwise the first three are shrunk)
          --shrink SEED  run only that seed, and shrink it if it fails
          --print SEED   print that seed's program, and stop

        TEXT;

    public string $php = PHP_BINARY;
    /** Null compares the interpreter with itself. */
    public ?string $module = null;
    public bool $sanitized = false;
    public bool $requests = false;
    public bool $pool = false;
    public bool $cache = false;
    public int $seed = 1;
    public int $count = 200;
    public int $stopAfter = PHP_INT_MAX;
    public int $jobs = 2;
    public int $timeout;
    /** @var array<string, string> */
    public array $settings = [];
    public ?string $keep = null;
    public bool $shrink = true;
    public bool $print = false;

    /**
     * @param list<string> $arguments
     * @throws \InvalidArgumentException
     */
    public function __construct(array $arguments)
    {
        $module = null;
        while (($option = array_shift($arguments)) !== null) {
            $value = static function () use (&$arguments, $option): string {
                return array_shift($arguments) ?? throw new \InvalidArgumentException("$option needs a value");
            };
            match ($option) {
                '--php' => $this->php = $value(),
                '--module' => $module = $value(),
                '--sanitized' => $this->sanitized = true,
                '--requests' => $this->requests = true,
                '--pool' => $this->requests = $this->pool = true,
                '--cache' => $this->cache = true,
                '--seed' => $this->seed = self::number($option, $value(), 0),
                '--count' => $this->count = self::number($option, $value(), 1),
                '--stop-after' => $this->stopAfter = self::number($option, $value(), 1),
                '--jobs' => $this->jobs = self::number($option, $value(), 1),
                '--timeout' => $this->timeout = self::number($option, $value(), 1),
                '--keep' => $this->keep = $value(),
                '--no-shrink' => $this->shrink = false,
                '--shrink' => [$this->seed, $this->count] = [self::number($option, $value(), 0), 1],
                '--print' => [$this->seed, $this->print] = [self::number($option, $value(), 0), true],
                '-d' => $this->set($value()),
                default => throw new \InvalidArgumentException("unknown option $option"),
            };
        }
        $this->timeout ??= $this->requests ? 100 : 20;
        if ($module === null && !$this->print) {
            throw new \InvalidArgumentException('--module is required');
        }
        if ($module !== null && $module !== 'none') {
            $this->module = realpath($module) ?: throw new \InvalidArgumentException("no module at $module");
        }
    }

    private function set(string $setting): void
    {
        [$name, $value] = explode('=', $setting, 2) + [1 => '1'];
        $this->settings[$name] = $value;
    }

    private static function number(string $option, string $text, int $least): int
    {
        if (preg_match('/^\d{1,18}$/D', $text) !== 1 || (int) $text < $least) {
            throw new \InvalidArgumentException("$option needs a whole number of at least $least, not '$text'");
        }
        return (int) $text;
    }
}
