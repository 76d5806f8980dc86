<?php

declare(strict_types=1);

namespace Tracejit\Cli\Explain;

/** The PHP files that a profile names, as they are now. */
final class Sources
{
    /** @var array<string, array<int, string>> */
    private array $files = [];

    /** @return array<int, string> by number; none for eval()'d code, or a file that is gone */
    public function lines(string $file): array
    {
        if (!isset($this->files[$file])) {
            // Any other name could be a URL.
            $isLocal = str_starts_with($file, '/') || (str_starts_with($file, 'phar:///') && self::openPhar($file));
            $text = $isLocal && is_file($file) ? @file_get_contents($file) : false;
            $lines = $text === false ? [] : preg_split('/\r\n|\n|\r/', rtrim($text, "\r\n"));
            $this->files[$file] = array_slice([null, ...$lines], 1, preserve_keys: true);
        }
        return $this->files[$file];
    }

    /** Without its indentation, and cut to a length that can be read. */
    public function excerpt(string $file, int $number): ?string
    {
        $line = $this->lines($file)[$number] ?? null;
        return $line === null ? null : preg_replace('/^(.{200}).+/su', '$1...', Words::printable(trim($line)));
    }

    /** PHP finds an archive by itself only if its name has an extension, which an installed `composer` lacks. */
    private static function openPhar(string $file): bool
    {
        $archive = substr($file, strlen('phar://'));
        while (!file_exists($archive) && $archive !== dirname($archive)) {
            $archive = dirname($archive);
        }
        // The installed command runs without ini files, which load this extension on Debian.
        $hasPhar = extension_loaded('phar') || (function_exists('dl') && @dl('phar'));
        try {
            return $hasPhar && is_file($archive) && \Phar::loadPhar($archive);
        } catch (\PharException) {
            return false;
        }
    }
}
