<?php

declare(strict_types=1);

namespace Tracejit\Cli;

/**
 * Hands ini settings down to every PHP that a program starts, or restarts itself as.
 *
 * Options on PHP's command line end with that process. So the settings go into an ini file, in a folder that
 * PHP_INI_SCAN_DIR names. Tools that restart without that variable copy all the ini files that they have read.
 */
final class Inheritance
{
    private const SECONDS_KEPT_UNUSED = 30 * 24 * 3600;

    /** @param ?TempFolder $temporary is held, so that the folder lasts as long as this object */
    private function __construct(private readonly string $folder, public readonly ?TempFolder $temporary)
    {
    }

    public static function temporary(): self
    {
        $folder = new TempFolder();
        if (str_contains($folder->path, ':')) {
            throw new Failure('PHP cannot read ini files below ' . sys_get_temp_dir() . ', whose name has a colon');
        }
        return new self($folder->path, $folder);
    }

    /** For a program that takes this process's place. It is null unless the folder is this user's alone. */
    public static function lastingIn(string $folder): ?self
    {
        $isOurs = (is_dir($folder) || @mkdir($folder, 0700, recursive: true)) && is_writable($folder)
            && fileowner($folder) === @fileowner('/proc/self') && (fileperms($folder) & 0022) === 0;
        if (!$isOurs || str_contains($folder, ':')) {
            return null;
        }
        foreach (array_diff(scandir($folder) ?: [], ['.', '..']) as $name) {
            if (@filemtime("$folder/$name") < time() - self::SECONDS_KEPT_UNUSED) {
                Process::run(['rm', '-rf', "$folder/$name"]);
            }
        }
        return new self($folder, null);
    }

    /**
     * @param list<string> $engine the absolute path of a PHP, and its `-d` options
     * @param list<string> $arguments for the program
     * @return list<string> a command that runs the program, and each PHP below it, on that engine
     */
    public function command(array $engine, Program $program, array $arguments): array
    {
        $binary = $engine[0];
        $options = array_column(array_chunk(array_slice($engine, 1), 2), 1);
        $folder = $this->prepare($binary, implode(array_map(self::iniLine(...), $options)));
        // An empty entry stands for PHP's own folder, and an empty variable for none.
        $scanned = getenv('PHP_INI_SCAN_DIR');
        $command = [Process::locate('env'), 'PHP_INI_SCAN_DIR=' . ($scanned === '' ? '' : "$scanned:") . $folder];
        // A child that is started as `php` must be the PHP that the module is for.
        if (realpath((string) Process::find('php')) !== realpath($binary)) {
            $command[] = "PATH=$folder/bin:" . getenv('PATH');
        }
        if (!$program->isPhp) {
            return [...$command, $program->path, ...$arguments];
        }
        // The command line overrides a few settings of the ini files, such as max_execution_time.
        $repeatable = array_filter($options, static fn (string $option): bool
            => preg_match('/^\s*(zend_)?extension\s*=/i', $option) !== 1);
        $php = [$binary, ...Ini::verbatim(array_values($repeatable))];
        return [...$command, ...$php, '-f', $program->path, '--', ...$arguments];
    }

    /** This is how PHP itself reads a `-d` option. */
    private static function iniLine(string $option): string
    {
        [$name, $value] = explode('=', $option, 2) + [1 => '1'];
        return preg_match('/^[^a-z\d"\']/i', $value) === 1 ? "$name=\"$value\"\n" : "$name=$value\n";
    }

    /** Equal settings share a folder, which gets its name only once it is whole. */
    private function prepare(string $binary, string $ini): string
    {
        $folder = "$this->folder/" . hash('xxh128', "$binary\n$ini");
        if (!is_dir($folder)) {
            $partial = "$folder-" . bin2hex(random_bytes(4));
            $isWhole = @mkdir("$partial/bin", 0700, recursive: true) && @symlink($binary, "$partial/bin/php")
                && @file_put_contents("$partial/tracejit.ini", $ini) === strlen($ini);
            if (!$isWhole || !@rename($partial, $folder)) {
                Process::run(['rm', '-rf', $partial]);
            }
        }
        clearstatcache();
        if (!is_dir($folder) || !@touch($folder)) {
            throw new Failure("cannot write an ini file below $this->folder");
        }
        return $folder;
    }
}
