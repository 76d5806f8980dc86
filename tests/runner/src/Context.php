<?php

declare(strict_types=1);

namespace Tracejit\Tests;

use Tracejit\Cli\Ini;
use Tracejit\Cli\Outcome;
use Tracejit\Cli\Process;
use Tracejit\Cli\TempFolder;

/**
 * What a feature test works with. Each file in tests/features returns its tests by name:
 *
 *     return [
 *         'a hot loop is compiled' => function (Context $t): void {
 *             $run = $t->run('for ($i = 0; $i < 1000; $i++); echo $i;', Context::EAGER);
 *             $t->same('1000', $run->stdout);
 *             $t->true($run->stats['regions_entered'] > 0, 'compiled code ran');
 *         },
 *     ];
 *
 * Source may leave out `<?php`. PHP runs without ini files. A test that asserts nothing fails.
 */
final class Context
{
    /** Settings under which everything compiles at the first chance. */
    public const EAGER = Ini::EAGER;

    /** With these, code is compiled by its counts, whether or not that pays. */
    public const BY_COUNTS = ['tracejit.hot_loop' => 200, 'tracejit.hot_func' => 200, 'tracejit.hot_side_exit' => 20];

    /** The PHP binary under test. */
    public readonly string $php;
    /** The tracejit.so under test. */
    public readonly string $module;
    /** The top of the checkout. */
    public readonly string $root;
    /** Whether this is the sanitizer build, in which time and memory figures mean nothing. */
    public readonly bool $sanitized;

    private readonly TempFolder $temp;
    private int $assertions = 0;

    /** @param Target $target gives whole command lines (`->php->tracejit()`) and php-cgi (`->cgi()`) */
    private function __construct(public readonly Target $target)
    {
        $this->php = $target->php->binary();
        $this->module = $target->php->module();
        $this->root = dirname(__DIR__, 3);
        $this->sanitized = $target->sanitized;
        $this->temp = new TempFolder();
    }

    /** @param \Closure(self): void $test */
    public static function perform(\Closure $test, Target $target): void
    {
        $context = new self($target);
        $test($context);
        if ($context->assertions === 0) {
            throw new Failed('the test asserts nothing');
        }
    }

    /**
     * Runs source under the module. A crash, a time-out, a sanitizer report or a verifier error fails the test.
     *
     * @param array<string, string|int> $ini full names, such as `tracejit.dump`
     * @param list<string> $args
     * @param array<string, string> $env
     */
    public function run(string $source, array $ini = [], array $args = [], bool $opcache = false, array $env = []): Run
    {
        return $this->runFile($this->script($source), $ini, $args, $opcache, $env);
    }

    /**
     * As run(), for a file.
     *
     * @param array<string, string|int> $ini
     * @param list<string> $args
     * @param array<string, string> $env
     */
    public function runFile(
        string $path,
        array $ini = [],
        array $args = [],
        bool $opcache = false,
        array $env = [],
    ): Run {
        $run = $this->target->jit([$path, ...$args], $opcache, $ini, $env, $this->folder());
        return $run->defect() === null ? $run : $this->fail($run->defect());
    }

    /**
     * Runs source without the module.
     *
     * @param array<string, string|int> $ini
     * @param list<string> $args
     */
    public function interpret(string $source, array $ini = [], array $args = [], bool $opcache = false): Outcome
    {
        return $this->interpretFile($this->script($source), $ini, $args, $opcache);
    }

    /**
     * As interpret(), for a file.
     *
     * @param array<string, string|int> $ini
     * @param list<string> $args
     */
    public function interpretFile(string $path, array $ini = [], array $args = [], bool $opcache = false): Outcome
    {
        return $this->target->interpret([...Ini::arguments($ini), $path, ...$args], $opcache, folder: $this->folder());
    }

    /**
     * Runs source both ways, asserts the same output and exit status, and gives the run under the module.
     *
     * @param array<string, string|int> $ini
     * @param list<string> $args
     */
    public function matchesInterpreter(string $source, array $ini = [], array $args = [], bool $opcache = false): Run
    {
        $run = $this->run($source, $ini, $args, $opcache);
        $difference = $run->differenceFrom($this->interpret($source, $ini, $args, $opcache));
        $this->check($difference === null, "differs from the interpreter: $difference");
        return $run;
    }

    /**
     * Runs any command in the test's folder, without a shell.
     *
     * @param list<string> $command
     * @param array<string, string> $env
     */
    public function exec(array $command, array $env = []): Outcome
    {
        return Process::run($command, $env, $this->folder(), $this->target->timeout);
    }

    /** This test's own temporary folder: the working folder of its runs, removed when it ends. */
    public function folder(): string
    {
        return $this->temp->path;
    }

    /** Writes a file into the test's folder and gives its path. */
    public function write(string $name, string $contents): string
    {
        return $this->temp->write($name, $contents);
    }

    /** The path of an installed program; skips the test if there is none. */
    public function program(string $name): string
    {
        return Process::find($name) ?? $this->skip("$name is not installed");
    }

    /** The php-config of the PHP under test. */
    public function phpConfig(): string
    {
        $besidePhp = preg_replace('~/php([^/]*)$~', '/php-config$1', realpath($this->php));
        return is_file($besidePhp) ? $besidePhp : $this->program('php-config');
    }

    public function skip(string $reason): never
    {
        throw new Skipped($reason);
    }

    public function fail(string $message): never
    {
        throw new Failed($message);
    }

    /** @param string $claim what holds when the test passes */
    public function true(bool $condition, string $claim): void
    {
        $this->check($condition, "not true: $claim");
    }

    public function same(mixed $expected, mixed $actual, string $what = 'the value'): void
    {
        $this->check($expected === $actual, "$what is " . self::show($actual) . ', expected ' . self::show($expected));
    }

    public function contains(string $needle, string $text): void
    {
        $this->check(str_contains($text, $needle), self::show($needle) . ' is not in ' . self::show($text));
    }

    public function lacks(string $needle, string $text): void
    {
        $this->check(!str_contains($text, $needle), self::show($needle) . ' is in ' . self::show($text));
    }

    /** @return array<int|string, string> the captured groups */
    public function matches(string $pattern, string $text): array
    {
        $this->check(preg_match($pattern, $text, $groups) === 1, "$pattern does not match " . self::show($text));
        return $groups;
    }

    private function check(bool $holds, string $complaint): void
    {
        $this->assertions++;
        if (!$holds) {
            $this->fail($complaint);
        }
    }

    /** The same source gets the same path, so that messages that name the file can be compared. */
    private function script(string $source): string
    {
        $name = 'script-' . hash('crc32b', $source) . '.php';
        return $this->write($name, str_starts_with($source, '<?php') ? $source : "<?php $source");
    }

    private static function show(mixed $value): string
    {
        $text = var_export($value, true);
        return strlen($text) > 2000 ? substr($text, 0, 2000) . '...' : $text;
    }
}
