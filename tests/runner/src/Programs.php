<?php

declare(strict_types=1);

namespace Tracejit\Tests;

/** Finds the test programs. */
final class Programs
{
    /** @return array<string, string> by name, the programs in these folders of tests/ that this PHP can run */
    public static function in(Target $target, string ...$folders): array
    {
        $hasNewSyntax = version_compare($target->php->version(), '8.5.0-dev', '>=');
        $programs = [];
        foreach ($folders as $folder) {
            foreach (glob(dirname(__DIR__, 2) . "/$folder/*.php") as $path) {
                if ($hasNewSyntax || !str_ends_with($path, '.85.php')) {
                    $programs["$folder/" . basename($path)] = $path;
                }
            }
        }
        return $programs;
    }
}
