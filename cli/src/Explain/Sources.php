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
            $text = str_starts_with($file, '/') && is_file($file) ? @file_get_contents($file) : false;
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
}
