<?php

declare(strict_types=1);

namespace Tracejit\Tests;

use Tracejit\Cli\Process;
use Tracejit\Cli\TempFolder;

/** The extension in neighbour.c, which does to the engine what monitoring agents and coroutine runtimes do. */
final class Neighbour
{
    private static ?TempFolder $folder = null;

    /** Builds it once, for the PHP under test, and gives the library's path. */
    public static function library(Target $target): string
    {
        self::$folder ??= self::build($target);
        return self::$folder->path . '/neighbour.so';
    }

    private static function build(Target $target): TempFolder
    {
        $binary = (string) realpath($target->php->binary());
        $besidePhp = (string) preg_replace('~/php(-cgi)?([^/]*)$~', '/php-config$2', $binary);
        $includes = Process::run([is_file($besidePhp) ? $besidePhp : 'php-config', '--includes'])->stdout;
        $folder = new TempFolder();
        $build = Process::run([
            'cc', '-shared', '-fPIC', '-D_GNU_SOURCE', ...explode(' ', trim($includes)),
            dirname(__DIR__) . '/neighbour.c', '-o', "$folder->path/neighbour.so",
        ]);
        return $build->status === 0 ? $folder : throw new Failed($build->complaint());
    }
}
