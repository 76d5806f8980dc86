<?php

declare(strict_types=1);

namespace Tracejit\Cli\Explain;

/** What one line of a function cost, and what the compiler saw there. */
final class Line
{
    /** @var array<string, int> by kind */
    public array $exits = [];
    /** @var array<string, array<string, float>> seconds by activity, then by opcode or built-in function */
    private array $time = [];
    /** @var array<string, array<string, float>> the part of it that no cause has claimed */
    private array $unclaimed = [];
    /** @var array<string, Fact> */
    private array $facts = [];

    public function __construct(public readonly FunctionProfile $function, public readonly int $number)
    {
    }

    /**
     * @param list<self>|array<int, self> $lines
     * @return ?self the one with the most time in these activities
     */
    public static function hottest(array $lines, string ...$activities): ?self
    {
        $seconds = array_map(static fn (self $line): float => $line->seconds(...$activities), $lines);
        return $lines === [] ? null : $lines[array_search(max($seconds), $seconds, true)];
    }

    /**
     * @param list<self>|array<int, self> $lines
     * @return list<self> as many as $count, those with the most exits first
     */
    public static function withMostExits(array $lines, int $count): array
    {
        $lines = array_filter($lines, static fn (self $line): bool => $line->exits !== []);
        usort($lines, static fn (self $a, self $b): int => $b->exitCount() <=> $a->exitCount());
        return array_slice($lines, 0, $count);
    }

    public function exitCount(): int
    {
        return array_sum($this->exits);
    }

    /** The kind. The line must have exits. */
    public function commonestExit(): string
    {
        return (string) array_search(max($this->exits), $this->exits, true);
    }

    public function add(Json $line): void
    {
        foreach ($line->objects('time') as $entry) {
            [$activity, $detail] = [$entry->string('activity'), $entry->string('detail')];
            $this->time[$activity][$detail] = ($this->time[$activity][$detail] ?? 0.0) + $entry->float('seconds');
        }
        $this->unclaimed = $this->time;
        foreach ($line->objects('exits') as $exit) {
            $this->exits[$exit->string('kind')] = ($this->exits[$exit->string('kind')] ?? 0) + $exit->int('count');
        }
        foreach (array_map(Fact::from(...), $line->objects('facts')) as $fact) {
            $key = "$fact->kind $fact->subject";
            $this->facts[$key] = $fact->plus($this->facts[$key] ?? $fact);
        }
    }

    /** @return list<Fact> in the order of $kinds */
    public function facts(string ...$kinds): array
    {
        $ofKind = fn (string $kind): array
            => array_values(array_filter($this->facts, static fn (Fact $fact): bool => $fact->kind === $kind));
        return array_merge(...array_map($ofKind, $kinds));
    }

    /** In these activities, or in all if none is named. */
    public function seconds(string ...$activities): float
    {
        $time = $activities === [] ? $this->time : array_intersect_key($this->time, array_flip($activities));
        return array_sum(array_map('array_sum', $time));
    }

    /** @return array<string, float> seconds by opcode or built-in function, the largest first */
    public function details(string $activity): array
    {
        $details = $this->time[$activity] ?? [];
        arsort($details);
        return $details;
    }

    /** Takes the time in these activities for a cause. What an earlier cause has taken is not counted again. */
    public function claim(string ...$activities): float
    {
        $seconds = 0.0;
        foreach ($activities as $activity) {
            $seconds += array_sum($this->unclaimed[$activity] ?? []);
            unset($this->unclaimed[$activity]);
        }
        return $seconds;
    }

    /** Likewise for the opcodes or built-in functions that match a pattern. */
    public function claimMatching(string $activity, string $pattern): float
    {
        $seconds = 0.0;
        foreach (preg_grep($pattern, array_keys($this->unclaimed[$activity] ?? [])) as $detail) {
            $seconds += $this->unclaimed[$activity][$detail];
            unset($this->unclaimed[$activity][$detail]);
        }
        return $seconds;
    }
}
