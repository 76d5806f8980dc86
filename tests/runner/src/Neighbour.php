<?php

declare(strict_types=1);

namespace Tracejit\Tests;

use Tracejit\Cli\Process;
use Tracejit\Cli\TempFolder;

/** The extension in neighbour.c, which does to the engine what monitoring agents and coroutine runtimes do. */
final class Neighbour
{
    /** @var array<string, TempFolder> by source */
    private static array $folders = [];

    /** Builds it, or another extension below tests/, once for the PHP under test, and gives the library's path. */
    public static function library(Target $target, string $source = 'runner/neighbour.c'): string
    {
        $folder = self::$folders[$source] ?? self::build($target, $source);
        return (self::$folders[$source] ??= $folder)->path . '/neighbour.so';
    }

    private static function build(Target $target, string $source): TempFolder
    {
        $binary = (string) realpath($target->php->binary());
        $besidePhp = (string) preg_replace('~/php(-cgi)?([^/]*)$~', '/php-config$2', $binary);
        $includes = Process::run([is_file($besidePhp) ? $besidePhp : 'php-config', '--includes'])->stdout;
        $folder = new TempFolder();
        $build = Process::run([
            'cc', '-shared', '-fPIC', '-D_GNU_SOURCE', ...explode(' ', trim($includes)),
            dirname(__DIR__, 2) . "/$source", '-o', "$folder->path/neighbour.so",
        ]);
        return $build->status === 0 ? $folder : throw new Failed($build->complaint());
    }
}
