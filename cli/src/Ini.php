<?php

declare(strict_types=1);

namespace Tracejit\Cli;

/** Turns ini settings into PHP's command-line arguments. */
final class Ini
{
    /** With these, everything compiles at the first chance. */
    public const EAGER = ['tracejit.hot_loop' => 1, 'tracejit.hot_func' => 1, 'tracejit.hot_side_exit' => 1];

    /**
     * @param array<string, string|int> $settings values are taken literally
     * @return list<string>
     */
    public static function arguments(array $settings): array
    {
        $lines = [];
        foreach ($settings as $name => $value) {
            $lines[] = self::line($name, (string) $value);
        }
        return self::verbatim($lines);
    }

    /**
     * @param list<string> $lines each NAME=VALUE in ini syntax, where a value may be an expression
     * @return list<string>
     */
    public static function verbatim(array $lines): array
    {
        return array_merge(...array_map(static fn (string $line): array => ['-d', $line], $lines));
    }

    public static function line(string $name, string $value): string
    {
        return $name . '="' . addcslashes($value, '\\"$') . '"';
    }
}
