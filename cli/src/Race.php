<?php

declare(strict_types=1);

namespace Tracejit\Cli;

/** Times one program on several engines. The first engine is the reference for what the program must do. */
final class Race
{
    /** @var array<string, string> for each engine that strayed from the reference, how */
    public readonly array $differences;

    /**
     * @param array<string, Timing> $best each engine's fastest run: noise only ever adds time
     * @param array<string, non-empty-list<Timing>> $runs all of them, by engine
     */
    private function __construct(public readonly array $best, public readonly array $runs)
    {
        $differences = [];
        foreach ($runs as $engine => $timings) {
            foreach ($timings as $timing) {
                $differences[$engine] ??= $timing->outcome->differenceFrom($runs[array_key_first($runs)][0]->outcome);
            }
        }
        $this->differences = array_filter($differences, is_string(...));
    }

    /**
     * @param array<string, list<string>> $commands by engine
     * @param ?\Closure(string, int, Timing): void $progress gets the engine, the round and the result of each run
     */
    public static function run(
        array $commands,
        int $rounds,
        ?\Closure $progress = null,
        string $stdin = '/dev/null',
    ): self {
        $best = $runs = [];
        // Interleaved, so that a slow spell of the machine does not fall on one engine alone.
        for ($round = 1; $round <= $rounds; $round++) {
            foreach ($commands as $engine => $command) {
                $runs[$engine][] = $timing = Timing::of($command, $stdin);
                $progress?->__invoke($engine, $round, $timing);
                if ($timing->cpuSeconds < ($best[$engine]->cpuSeconds ?? INF)) {
                    $best[$engine] = $timing;
                }
            }
        }
        return new self($best, $runs);
    }

    /**
     * The engines of each round run at once. Their times are comparable only within it, so one round counts whole.
     *
     * @param array<string, list<string>> $commands by engine
     */
    public static function together(array $commands, int $rounds): self
    {
        $total = static fn (array $timings): float => array_sum(array_column($timings, 'cpuSeconds'));
        $best = $runs = [];
        for ($round = 1; $round <= $rounds; $round++) {
            $timings = Timing::together($commands);
            foreach ($timings as $engine => $timing) {
                $runs[$engine][] = $timing;
            }
            $best = $best === [] || $total($timings) < $total($best) ? $timings : $best;
        }
        return new self($best, $runs);
    }

    /** How many times faster $engine is than $rival. */
    public function speedUp(string $engine, string $rival): float
    {
        return fdiv($this->best[$rival]->cpuSeconds, $this->best[$engine]->cpuSeconds);
    }

    /** The least time that passed in any run of the engine. */
    public function wallSeconds(string $engine): float
    {
        return min(array_column($this->runs[$engine], 'wallSeconds'));
    }

    public function wallSpeedUp(string $engine, string $rival): float
    {
        return fdiv($this->wallSeconds($rival), $this->wallSeconds($engine));
    }
}
