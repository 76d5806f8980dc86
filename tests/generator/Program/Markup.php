<?php

declare(strict_types=1);

namespace Tracejit\Generator\Program;

/**
 * A program is built as text in which control characters bracket the nodes of its tree.
 * Features can then simply concatenate, and only the shrinker pays for parsing.
 */
final class Markup
{
    /** A node is OPEN, its kind, BODY, its text, CLOSE. */
    public const OPEN = "\1";
    public const BODY = "\2";
    public const CLOSE = "\3";

    /** Whole lines that may be dropped, or replaced by the statements inside them. */
    public const STATEMENT = 'statement';
    /** Part of a line that may be dropped. */
    public const OPTIONAL = 'optional';
    /** A number that may be lowered. Any other kind is the Type of an expression. */
    public const COUNT = 'count';

    public static function statement(string $code): string
    {
        return self::node(self::STATEMENT, "\n$code\n");
    }

    public static function optional(string $code): string
    {
        return self::node(self::OPTIONAL, $code);
    }

    public static function count(int $count): string
    {
        return self::node(self::COUNT, (string) $count);
    }

    public static function expression(Type $type, string $code): string
    {
        return self::node($type->value, $code);
    }

    /** Turns a template's `<: statement :>` and `<[ optional ]>` into nodes. */
    public static function fromBrackets(string $template): string
    {
        return strtr($template, [
            '<:' => self::OPEN . self::STATEMENT . self::BODY . "\n",
            ':>' => "\n" . self::CLOSE,
            '<[' => self::OPEN . self::OPTIONAL . self::BODY,
            ']>' => self::CLOSE,
        ]);
    }

    /** The runnable, indented program. */
    public static function source(string $markup): string
    {
        $source = "<?php\n";
        $depth = 0;
        foreach (explode("\n", preg_replace('/\x01\w+\x02|\x03/', '', $markup)) as $line) {
            $line = trim($line);
            if ($line !== '') {
                $depth = max(0, $depth - (int) ($line[0] === '}'));
                $source .= str_repeat('    ', $depth) . "$line\n";
                $depth += (int) ($line[-1] === '{');
            }
        }
        // The order of destructors at shutdown may differ. This line is no node, so that shrinking
        // cannot drop it and slip from a real difference to a permitted one.
        return preg_match('/__destruct|yield.*finally/s', $source) === 1 ? $source . "ob_start(fn () => '');\n" : $source;
    }

    private static function node(string $kind, string $code): string
    {
        return self::OPEN . $kind . self::BODY . $code . self::CLOSE;
    }
}
