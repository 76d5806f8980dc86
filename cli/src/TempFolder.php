<?php

declare(strict_types=1);

namespace Tracejit\Cli;

/** A private folder that lasts as long as this object. */
final class TempFolder
{
    public readonly string $path;

    public function __construct()
    {
        $this->path = realpath(sys_get_temp_dir()) . '/tracejit-' . bin2hex(random_bytes(8));
        if (!@mkdir($this->path, 0700)) {
            throw new Failure('cannot create a folder in ' . sys_get_temp_dir());
        }
    }

    public function __destruct()
    {
        self::remove($this->path);
    }

    /** Writes a file, with any folders above it, and gives its path. */
    public function write(string $name, string $contents): string
    {
        $path = "$this->path/$name";
        if (!is_dir(dirname($path))) {
            mkdir(dirname($path), recursive: true);
        }
        file_put_contents($path, $contents);
        return $path;
    }

    private static function remove(string $path): void
    {
        if (is_link($path) || !is_dir($path)) {
            unlink($path);
            return;
        }
        foreach (array_diff(scandir($path), ['.', '..']) as $name) {
            self::remove("$path/$name");
        }
        rmdir($path);
    }
}
