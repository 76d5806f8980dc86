<?php

declare(strict_types=1);

namespace Tracejit\Cli;

/** Finds the tracejit.so that belongs to this command. */
final class Module
{
    /** Where CMake and phpize leave it. In an installation, the second is a link to the installed module. */
    private const PLACES = [__DIR__ . '/../../build/tracejit.so', __DIR__ . '/../../modules/tracejit.so'];
    /** PHP loads a module only if it carries the same one. */
    private const BUILD_ID = '/\bAPI20\d{6},N?TS[\w,]*/';

    /** The absolute path of the one that the user named, if any. */
    public static function named(?string $module): ?string
    {
        if ($module !== null && !is_file($module)) {
            throw new Failure("the module $module does not exist; build it first");
        }
        return $module === null ? null : realpath($module);
    }

    /** Null if there is none that was built for this PHP. */
    public static function findFor(string $binary): ?string
    {
        $wanted = self::buildIdOfPhp($binary);
        foreach (self::PLACES as $place) {
            if (is_file($place) && self::buildId($place) === $wanted) {
                return realpath($place);
            }
        }
        return null;
    }

    public static function buildId(string $module): ?string
    {
        return self::firstBuildIdIn((string) @file_get_contents($module));
    }

    private static function buildIdOfPhp(string $binary): ?string
    {
        return self::firstBuildIdIn(Process::run([$binary, '-n', '-i'])->stdout);
    }

    private static function firstBuildIdIn(string $text): ?string
    {
        return preg_match(self::BUILD_ID, $text, $match) === 1 ? $match[0] : null;
    }
}
