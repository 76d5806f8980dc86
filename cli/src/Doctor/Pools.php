<?php

declare(strict_types=1);

namespace Tracejit\Cli\Doctor;

/** Reads the PHP settings of FPM's pools. Asking FPM to check its files would write to the server's log. */
final class Pools
{
    /** @var array<string, list<IniLine>> by the pool's name; of two lines for one setting, the later wins */
    public readonly array $settings;
    /** @var list<string> */
    public readonly array $unreadable;

    /** @var array<string, list<IniLine>> */
    private array $lines = [];
    /** @var array<string, bool> whether each file could be read */
    private array $files = [];
    private ?string $section = null;

    /** @param string $binary FPM, whose prefix is where a relative `include` starts */
    public function __construct(public readonly string $file, private readonly string $binary)
    {
        $this->read($file);
        $isAdmin = static fn (IniLine $line): bool => str_starts_with(ltrim($line->text), 'php_admin_');
        $this->settings = array_map(static function (array $lines) use ($isAdmin): array {
            usort($lines, static fn (IniLine $a, IniLine $b): int => $isAdmin($a) <=> $isAdmin($b));
            return $lines;
        }, $this->lines);
        $this->unreadable = array_keys($this->files, false, true);
    }

    /** Where Debian, the official images, a build from source and Fedora keep FPM's main file. */
    public static function usualFile(Info $info, string $binary): ?string
    {
        $iniFolder = (string) $info->value('Configuration File (php.ini) Path');
        foreach ([$iniFolder, dirname($iniFolder), self::prefixOf($binary) . '/etc'] as $folder) {
            if (is_file("$folder/php-fpm.conf")) {
                return "$folder/php-fpm.conf";
            }
        }
        return null;
    }

    private static function prefixOf(string $binary): string
    {
        return dirname((string) realpath($binary), 2);
    }

    private function read(string $file): void
    {
        $name = realpath($file) ?: $file;
        if (isset($this->files[$name])) {
            return;
        }
        $text = is_file($file) ? @file_get_contents($file) : false;
        $this->files[$name] = $text !== false;
        foreach (preg_split('/\r\n|\r|\n/', (string) $text) ?: [] as $index => $row) {
            $line = new IniLine("$file:" . ($index + 1), $row);
            if (preg_match('/^\s*\[([^]]+)]/', $row, $header) === 1) {
                $this->enter($header[1]);
            } elseif ($line->name === 'include') {
                $base = str_starts_with($line->value, '/') ? '' : self::prefixOf($this->binary) . '/';
                array_map($this->read(...), glob($base . $line->value) ?: []);
            } elseif ($this->section !== null && $line->isOfPool) {
                $this->lines[$this->section][] = $line;
            }
        }
    }

    private function enter(string $section): void
    {
        $this->section = strtolower($section) === 'global' ? null : $section;
        if ($this->section !== null) {
            $this->lines[$section] ??= [];
        }
    }
}
