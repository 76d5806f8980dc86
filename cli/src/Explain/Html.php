<?php

declare(strict_types=1);

namespace Tracejit\Cli\Explain;

/** Pieces of a page. Every text from a profile or a source file goes through here. */
final class Html
{
    public static function text(string $text): string
    {
        return htmlspecialchars(Words::printable($text), ENT_QUOTES | ENT_SUBSTITUTE | ENT_DISALLOWED | ENT_HTML5);
    }

    /** Sets what is between backticks as code. */
    public static function sentence(string $text): string
    {
        return preg_replace('/`([^`]+)`/', '<code>$1</code>', self::text($text));
    }

    /** The id of a source line. */
    public static function anchor(string $file, int $line): string
    {
        return 'f' . hash('crc32b', $file) . "-$line";
    }

    /** @param array<string, float> $seconds by the keys of Report::GROUP_TITLES */
    public static function bar(array $seconds, float $fullSeconds): string
    {
        $parts = '';
        foreach (array_filter($seconds) as $group => $part) {
            $title = self::text(Report::GROUP_TITLES[$group] . ': ' . Words::duration($part));
            $width = 100 * $part / max($fullSeconds, $part);
            $parts .= sprintf('<i class="%s" style="width:%.2F%%" title="%s"></i>', $group, $width, $title);
        }
        return "<span class=\"bar\">$parts</span>";
    }
}
