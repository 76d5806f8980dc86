<?php

declare(strict_types=1);

namespace Tracejit\Generator\Runner;

/** The lines in which a program describes its memory. They are compared by their meaning rather than as text. */
final class MemoryReport
{
    private const LINE = '/^(alive|heap growth|peaks) ([-\d ]*)$/m';
    /** Less than a dozen of the smallest strings, or two arrays. */
    private const HEAP_SLACK = 256;
    /** A share of what the interpreter keeps too, such as fibers that it cannot collect. Their size may differ. */
    private const KEPT_SLACK = 0.005;
    /** The same where sizes are not rounded up to the allocator's bins, as under the sanitizer. */
    private const UNROUNDED_KEPT_SLACK = 0.25;
    /** The engine's arena grows in blocks of this size, and a loaded module can shift when. */
    private const ARENA_BLOCK = 65536;

    /** The output without the figures. */
    public readonly string $text;
    /** @var array<string, list<list<int>>> the figures of each line, by the line's kind */
    private array $lines = ['alive' => [], 'heap growth' => [], 'peaks' => []];

    public function __construct(string $output, private readonly bool $isUnrounded = false)
    {
        $this->text = preg_replace_callback(self::LINE, function (array $match): string {
            $this->lines[$match[1]][] = $match[2] === '' ? [] : array_map(intval(...), explode(' ', $match[2]));
            return $match[1];
        }, $output);
    }

    /**
     * @param self $expected the interpreter's report, which has the same text
     * @return ?array{Failure, string}
     */
    public function excessOver(self $expected): ?array
    {
        return $this->survivors($expected) ?? $this->leak($expected) ?? $this->growth($expected);
    }

    /** @return ?array{Failure, string} */
    private function survivors(self $expected): ?array
    {
        foreach ($this->lines['alive'] as $index => $marks) {
            $expectedMarks = $expected->lines['alive'][$index];
            if ($extra = array_diff($marks, $expectedMarks)) {
                return [Failure::Survivors, self::describe($index, $extra)];
            }
            if ($missing = array_diff($expectedMarks, $marks)) {
                return [Failure::EarlyDeath, self::describe($index, $missing)];
            }
        }
        return null;
    }

    /** @param non-empty-array<int> $marks */
    private static function describe(int $index, array $marks): string
    {
        $some = implode(' ', array_slice($marks, 0, 10));
        return sprintf('%d in report %d, among them marks %s', count($marks), $index + 1, $some);
    }

    /** @return ?array{Failure, string} */
    private function leak(self $expected): ?array
    {
        foreach ($this->lines['heap growth'] as $index => [$growth]) {
            [$expectedGrowth] = $expected->lines['heap growth'][$index];
            $excess = $growth - $expectedGrowth;
            $share = $this->isUnrounded ? self::UNROUNDED_KEPT_SLACK : self::KEPT_SLACK;
            $slack = self::HEAP_SLACK + $share * max(0, $expectedGrowth);
            if ($excess > $slack && abs($excess - self::ARENA_BLOCK) > $slack) {
                return [Failure::Leak, "the heap ends $excess bytes above the interpreter's"];
            }
        }
        return null;
    }

    /**
     * The peaks themselves may differ, since collections may come at other moments. The second is over twice as many
     * rounds as the first, so it is three times the first if nothing is collected. Compiled code may report half as
     * many roots, which doubles it if the first rounds were interpreted.
     *
     * @return ?array{Failure, string}
     */
    private function growth(self $expected): ?array
    {
        foreach ($this->lines['peaks'] as $index => [$first, $second]) {
            [$expectedFirst, $expectedSecond] = $expected->lines['peaks'][$index];
            $isLevel = $expectedSecond < 1.25 * $expectedFirst + self::ARENA_BLOCK;
            if ($isLevel && $second > max(1.75 * $first, 2.5 * $expectedFirst) + self::ARENA_BLOCK) {
                $interpreter = "the interpreter's from $expectedFirst to $expectedSecond";
                return [Failure::Growth, "the peak goes from $first to $second bytes, and $interpreter"];
            }
        }
        return null;
    }
}
