<?php

declare(strict_types=1);

namespace Tracejit\Cli;

/**
 * What several runs on the interpreter agree on.
 *
 * Only the words in which they differ are left open, so a wrong result beside a varying time is still found.
 */
final class ExpectedOutput
{
    private const OPEN = '*';

    /** How the runs differ, if that is too much to leave open. */
    public readonly ?string $variation;
    /** Whether the runs print the same lines in different orders, as parallel workers do. */
    public readonly bool $isUnordered;
    /** @var array<int, ?array<int, true>> the places of the open words by line; null leaves the whole line open */
    private array $open = [];

    /** @param non-empty-list<Outcome> $runs */
    public function __construct(private readonly array $runs)
    {
        $differsSorted = static fn (Outcome $run): bool
            => $run->sorted()->differenceFrom($runs[0]->sorted()) !== null;
        $differs = static fn (Outcome $run): bool => $run->differenceFrom($runs[0]) !== null;
        $this->isUnordered = array_filter($runs, $differs) !== [] && array_filter($runs, $differsSorted) === [];
        $first = explode("\n", $runs[0]->stdout);
        $variation = null;
        foreach ($this->isUnordered ? [] : array_filter($runs, $differs) as $run) {
            $lines = explode("\n", $run->stdout);
            if ($run->ending() !== $runs[0]->ending() || count($lines) !== count($first)) {
                $variation ??= $run->differenceFrom($runs[0]);
                continue;
            }
            foreach (array_diff_assoc($lines, $first) as $index => $line) {
                $this->leaveOpen($index, self::words($line), self::words($first[$index]));
            }
        }
        $this->variation = $variation;
    }

    /** @return list<string> those that vary, with a star for each open word */
    public function varyingLines(): array
    {
        return array_values(array_intersect_key(explode("\n", $this->masked($this->runs[0])->stdout), $this->open));
    }

    /** It is null if the interpreter might have done the same. */
    public function differenceOf(Outcome $outcome): ?string
    {
        return $this->masked($outcome)->differenceFrom($this->masked($this->runs[0]));
    }

    /**
     * @param list<string> $words
     * @param list<string> $others
     */
    private function leaveOpen(int $index, array $words, array $others): void
    {
        $known = array_key_exists($index, $this->open) ? $this->open[$index] : [];
        $this->open[$index] = $known === null || count($words) !== count($others)
            ? null
            : $known + array_fill_keys(array_keys(array_diff_assoc($words, $others)), true);
    }

    private function masked(Outcome $outcome): Outcome
    {
        if ($this->isUnordered) {
            return $outcome->sorted();
        }
        $lines = explode("\n", $outcome->stdout);
        foreach (array_intersect_key($this->open, $lines) as $index => $places) {
            $words = self::words($lines[$index]);
            $star = static fn (string $word): string => (ltrim($word) === $word ? '' : ' ') . self::OPEN;
            $stars = array_map($star, array_intersect_key($words, $places ?? []));
            $lines[$index] = $places === null ? self::OPEN : implode(array_replace($words, $stars));
        }
        return $outcome->withStdout(implode("\n", $lines));
    }

    /** @return list<string> words and what is between them. A time such as 00:01.5 is one word, and so is padding */
    private static function words(string $line): array
    {
        preg_match_all('/\s*(?:-?\w+(?:[.:]\d+)*|\S)|\s+/', $line, $words);
        return $words[0];
    }
}
