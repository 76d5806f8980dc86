<?php

declare(strict_types=1);

namespace Tracejit\Tests\Features;

/** Sources that are large in one dimension each. All get hot at the default thresholds. */
final class LargePrograms
{
    public static function manyHotFunctions(int $count): string
    {
        $function = static fn (int $n): string => <<<PHP
            function f$n(array \$values) {
                for (\$i = \$sum = 0; \$i < 400; \$i++) \$sum += \$values[\$i & 3] * $n + strlen("\$i");
                return \$sum;
            }
            echo f$n([1, 2, 3, $n]), "\\n";
            PHP;
        return self::lines($count, $function);
    }

    public static function longFunction(int $lines): string
    {
        $body = self::lines($lines, static fn (int $n): string => match ($n % 3) {
            0 => "\$a = (\$a * 31 + $n) & 0xfffff;",
            1 => "\$b = (\$b + \$a) % 1000003;",
            2 => "if (\$a & 4) \$b ^= $n;",
        });
        return <<<PHP
            function long(int \$a, int \$b) { $body return \$a + \$b; }
            for (\$i = \$sum = 0; \$i < 300; \$i++) \$sum = long(\$i, \$sum);
            echo \$sum;
            PHP;
    }

    public static function nestedIfs(int $depth): string
    {
        return self::nest(self::lines($depth, static fn (int $n): string => "if (\$x > $n) { \$sum += $n;"), $depth);
    }

    public static function nestedLoops(int $depth): string
    {
        $opening = static fn (int $n): string => "\$i$n = 0; while (\$i$n++ < 1) { \$sum += \$x;";
        return self::nest(self::lines($depth, $opening), $depth);
    }

    public static function wideMatch(int $arms): string
    {
        $body = self::lines($arms, static fn (int $n): string => "$n => \$x * 3 + $n,");
        return <<<PHP
            function pick(int \$x) { return match (\$x % $arms + 1) { $body }; }
            for (\$i = \$sum = 0; \$i < 40 * $arms; \$i++) \$sum += pick(\$i * 7919);
            echo \$sum;
            PHP;
    }

    /** Every hundredth function gets hot. */
    public static function evaluatedFunctions(int $count): string
    {
        return self::evaluating($count, 'eval("function f$n(\$rounds) $body"); $sum += "f$n"($rounds);');
    }

    /** Likewise, and each is freed before the next is made. */
    public static function evaluatedClosures(int $count): string
    {
        return self::evaluating($count, '$sum += (eval("return function (\$rounds) $body;"))($rounds);');
    }

    private static function evaluating(int $count, string $statement): string
    {
        return <<<PHP
            for (\$n = \$sum = 0; \$n < $count; \$n++) {
                \$body = '{ for (\$i = \$s = 0; \$i < \$rounds; \$i++) \$s += \$i ^ ' . \$n . '; return \$s; }';
                \$rounds = \$n % 100 === 0 ? 400 : 2;
                $statement
            }
            echo \$sum;
            PHP;
    }

    private static function nest(string $openings, int $depth): string
    {
        $closings = str_repeat('}', $depth);
        return <<<PHP
            function nested(int \$x) { \$sum = 0; $openings $closings return \$sum; }
            for (\$i = \$sum = 0; \$i < 2000; \$i++) \$sum += nested(\$i * 37 % ($depth + 100));
            echo \$sum;
            PHP;
    }

    /** @param \Closure(int): string $line is given 1 to $count */
    private static function lines(int $count, \Closure $line): string
    {
        return implode("\n", array_map($line, range(1, $count)));
    }
}
