<?php

declare(strict_types=1);

namespace Tracejit\Cli;

/** What the user asks to run: a PHP file, or another program that starts PHP, such as `make` or a shell script. */
final class Program
{
    private function __construct(public readonly string $path, public readonly bool $isPhp)
    {
    }

    /** A file in the working folder comes first, as it does for `php`. Other names are looked up in PATH. */
    public static function named(string $name): self
    {
        $path = is_file($name) ? $name : Process::find($name);
        if ($path === null || !is_readable($path)) {
            $inPath = $path === null && !str_contains($name, '/') ? ', and PATH has no such command' : '';
            throw new Failure("cannot read the file $name$inPath");
        }
        $start = (string) file_get_contents($path, length: 1024);
        $isForeign = preg_match('~\A(\x7fELF|#!(?!.*[/ ]php[\d.]*\s))~', $start) === 1;
        if ($isForeign && !is_executable($path)) {
            throw new Failure("$name is neither a PHP file nor executable");
        }
        return $isForeign ? new self(Process::locate(str_contains($path, '/') ? $path : "./$path"), false)
            : new self($path, true);
    }
}
