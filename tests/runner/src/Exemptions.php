<?php

declare(strict_types=1);

namespace Tracejit\Tests;

use Tracejit\Cli\Failure;

/** A text file of tests that are let off one rule: a name and its reason on each line. */
final class Exemptions
{
    /** @return array<string, string> reasons by name */
    public static function read(string $path): array
    {
        $reasons = [];
        foreach (preg_grep('/^\s*(#|$)/', file($path), PREG_GREP_INVERT) as $index => $line) {
            [$name, $reason] = preg_split('/\s+/', trim($line), 2) + [1 => null];
            $reasons[$name] = $reason ?? throw new Failure("$path:" . ($index + 1) . ": $name needs a reason");
        }
        return $reasons;
    }
}
