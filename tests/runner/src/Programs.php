<?php

declare(strict_types=1);

namespace Tracejit\Tests;

/** Finds the test programs. */
final class Programs
{
    /** @return array<string, string> by name, the programs in these folders of tests/ that this PHP can run */
    public static function in(Target $target, string ...$folders): array
    {
        $version = $target->php->version();
        $programs = [];
        foreach ($folders as $folder) {
            foreach (glob(dirname(__DIR__, 2) . "/$folder/*.php") as $path) {
                $needed = preg_match('/\.(\d)(\d)\.php$/', $path, $digits) ? "$digits[1].$digits[2].0-dev" : '0';
                if (version_compare($version, $needed, '>=')) {
                    $programs["$folder/" . basename($path)] = $path;
                }
            }
        }
        return $programs;
    }

    /** @return list<string> PHP's options for the program's `// ini:` lines and for the extensions that it needs */
    public static function options(Target $target, string $path): array
    {
        $source = (string) file_get_contents($path);
        preg_match_all('~^// ini: (.+)$~m', $source, $lines);
        $settings = $lines[1];
        if (str_contains($source, 'neighbour_')) {
            $settings[] = 'extension=' . Neighbour::library($target);
        }
        return array_merge(...array_map(static fn (string $setting): array => ['-d', $setting], $settings));
    }
}
