<?php

declare(strict_types=1);

namespace Tracejit\Cli\Explain\Causes;

use Tracejit\Cli\Explain\Cause;
use Tracejit\Cli\Explain\Fact;
use Tracejit\Cli\Explain\Finding;
use Tracejit\Cli\Explain\Line;
use Tracejit\Cli\Explain\Profile;
use Tracejit\Cli\Explain\Words;

/** Lines that test types as they run. The finding is at the line that makes the type change, if one is known. */
final class UnstableTypes implements Cause
{
    public const KIND = 'unstable_type';
    /** With one type, such a line would take about half as long. */
    private const SHARE_OF_LINE = 0.5;
    private const MIXING = ['overflow', 'inexact_division', 'mixed_operand'];
    /** A variable mostly starts with an earlier one of these, so the line that gives it a later one is the change. */
    private const TYPE_ORDER = ['int', 'float', 'string', 'array'];

    public function find(Profile $profile): iterable
    {
        foreach ($profile->functions as $function) {
            $costs = $users = [];
            foreach ($function->lines as $line) {
                if ($line->facts(...self::MIXING) === [] && !self::changesType($line)) {
                    continue;
                }
                $source = self::source($line, [])->number;
                $lost = self::SHARE_OF_LINE * $line->claim('mixed_types');
                if ($line->seconds('mixed_types') > 0 || self::isLeftToEngine($line)) {
                    $lost += self::SHARE_OF_LINE * $line->claim('helper') + $line->claim('handler');
                }
                $costs[$source] = ($costs[$source] ?? 0.0) + $lost;
                $users[$source] = [...$users[$source] ?? [], ...$lost > 0 ? [$line->number] : []];
            }
            foreach ($costs as $number => $seconds) {
                [$change, $advice] = self::words($function->lines[$number]);
                $cause = $change . ($seconds > 0 ? self::effect($number, $users[$number]) : '.');
                yield new Finding(self::KIND, $function->lines[$number], $seconds, $cause, $advice);
            }
        }
    }

    /** To reuse a variable for something else, such as a string's parts, is no fault. */
    private static function changesType(Line $line): bool
    {
        $counts = static fn (Fact $change): bool => count($change->values) > 1
            || array_diff([...$change->before, ...$change->values], ['int', 'float']) === [];
        return array_filter($line->facts('type_change'), $counts) !== [];
    }

    private static function isLeftToEngine(Line $line): bool
    {
        $operators = '/^(ADD|SUB|MUL|DIV|MOD|POW|CAST|SPACESHIP|IS_\w+|ASSIGN\w*_OP|(FAST_)?CONCAT|(PRE|POST)_\w+)$/D';
        return preg_grep($operators, array_keys($line->details('handler'))) !== [];
    }

    /**
     * Follows a line's mixed operands back to where one of them is given a new type.
     *
     * @param list<Line> $visited
     */
    private static function source(Line $line, array $visited): Line
    {
        $changedHere = array_column($line->facts('type_change'), 'subject');
        foreach ($line->facts('mixed_operand') as $operand) {
            $isOwn = $operand->subject === '' || in_array($operand->subject, $changedHere, true);
            $writer = $isOwn ? null : self::writer($line, $operand->subject);
            if ($writer !== null && !in_array($writer, $visited, true)) {
                return self::source($writer, [...$visited, $line]);
            }
        }
        return $line;
    }

    private static function writer(Line $user, string $subject): ?Line
    {
        [$best, $bestRank] = [null, -1];
        foreach ($user->function->lines as $line) {
            foreach ($line->facts('type_change') as $change) {
                if ($change->subject === $subject && self::rank($change) > $bestRank) {
                    [$best, $bestRank] = [$line, self::rank($change)];
                }
            }
        }
        return $best;
    }

    /** A line that itself gives several types comes before one that gives a late type. */
    private static function rank(Fact $change): int
    {
        $latest = max([0, ...array_keys(array_intersect(self::TYPE_ORDER, $change->values))]);
        return $latest + (count($change->values) > 1 ? count(self::TYPE_ORDER) : 0);
    }

    /** @return array{string, string} the start of the cause, and the advice */
    private static function words(Line $line): array
    {
        $change = $line->facts('type_change')[0] ?? null;
        $mixing = $line->facts(...self::MIXING)[0] ?? null;
        $changes = $change === null ? null : self::change($change);
        if ($mixing?->kind === 'overflow') {
            return [
                ($changes ?? 'The result changes from int to float here') . ' when it overflows',
                'Keep the number in range with `&` or `%` at each step, or compute in floats from the start.',
            ];
        }
        if ($mixing?->kind === 'inexact_division') {
            return [
                ($changes ?? 'The result changes between int and float here')
                . ', because `/` on ints gives an int only when it is exact',
                'Use `intdiv()` or `>>` for a whole result, or make one operand a float.',
            ];
        }
        $types = array_unique([...($change ?? $mixing)->before, ...($change ?? $mixing)->values]);
        $advice = array_diff($types, ['int', 'float']) === []
            ? 'Keep to one type: start from `0.0` rather than `0`, and cast with `(float)` where the ints come in.'
            : 'Keep to one type: convert the values once, where they come in, or use a variable for each type.';
        $others = array_filter(
            $line->facts('mixed_operand'),
            static fn (Fact $fact): bool => $change === null || !in_array($fact->subject, ['', $change->subject], true),
        );
        $operand = array_values($others)[0] ?? null;
        if ($operand === null) {
            return [$changes, $advice];
        }
        $mixed = "{$operand->name('a value')} changes between " . Words::series($operand->values, 'and');
        return [$changes === null ? ucfirst("$mixed here") : "$changes, and $mixed", $advice];
    }

    private static function change(Fact $change): string
    {
        $name = ucfirst($change->name('the value'));
        $before = array_values(array_diff($change->before, $change->values));
        if ($before !== []) {
            [$from, $to] = [Words::series($before, 'or'), Words::series($change->values, 'or')];
            return "$name changes from $from to $to here";
        }
        return count($change->values) === 2
            ? "$name changes from {$change->values[0]} to {$change->values[1]} and back here"
            : "$name changes between " . Words::series($change->values, 'and') . ' here';
    }

    /** @param list<int> $users */
    private static function effect(int $source, array $users): string
    {
        $where = (count($users) === 1 ? ' on line ' : ' on lines ') . Words::series($users, 'and');
        return '. Compiled code has to test the type each time' . ($users === [$source] ? '' : $where) . '.';
    }
}
