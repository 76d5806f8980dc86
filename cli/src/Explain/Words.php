<?php

declare(strict_types=1);

namespace Tracejit\Cli\Explain;

/** Numbers, lists and foreign text, as the reports write them. */
final class Words
{
    public static function percent(float $share): string
    {
        return number_format(100 * $share, $share < 0.0995 ? 1 : 0) . '%';
    }

    public static function duration(float $seconds): string
    {
        return $seconds < 1
            ? number_format(1000 * $seconds, $seconds < 0.01 ? 1 : 0) . ' ms'
            : sprintf('%.2f s', $seconds);
    }

    public static function count(int $count, string $singular, ?string $plural = null): string
    {
        return number_format($count) . ' ' . ($count === 1 ? $singular : $plural ?? "{$singular}s");
    }

    /** @param list<string|int> $items */
    public static function series(array $items, string $conjunction): string
    {
        $last = array_pop($items);
        return $items === [] ? (string) $last : implode(', ', $items) . " $conjunction $last";
    }

    /** Valid UTF-8 on one line, which cannot steer a terminal. */
    public static function printable(string $text): string
    {
        $valid = json_decode(json_encode($text, JSON_INVALID_UTF8_SUBSTITUTE));
        return preg_replace('/\p{Cc}/u', '?', str_replace("\t", '    ', $valid));
    }

    /** A function's name without its namespace. */
    public static function shortName(string $name): string
    {
        return basename(strtr($name, '\\', '/'));
    }

    /** Relative to the working folder, if it is in there. */
    public static function path(string $file): string
    {
        $folder = rtrim((string) getcwd(), '/') . '/';
        return $folder === '/' ? $file : preg_replace('~^(phar://)?' . preg_quote($folder, '~') . '~', '$1', $file);
    }
}
