<?php

declare(strict_types=1);

namespace Tracejit\Cli\Explain;

/** What the JIT saved and cost in one run. Nothing ran without it, so the saving is an estimate. */
final class Balance
{
    /** Tools and libraries save 1.4 to 3.5 times what their compiled code takes, and numeric loops save more. */
    private const SAVED_PER_COMPILED_SECOND = 2.0;
    /** Counting and recording look like the interpreter to a sample. */
    private const COUNTING_PER_INTERPRETED_SECOND = 0.1;
    /** The estimate cannot tell a gain from a loss when the two sides are within this ratio. */
    private const UNCERTAINTY = 1.3;
    private const LEAST_SECONDS_OF_LOSS = 0.002;

    public readonly float $saved;
    public readonly float $cost;

    public function __construct(private readonly Profile $profile)
    {
        $this->saved = self::SAVED_PER_COMPILED_SECOND * $profile->total(...Report::GROUPS['compiled']);
        $this->cost = $profile->total('compiler', 'exit')
            + self::COUNTING_PER_INTERPRETED_SECOND * $profile->countedSeconds;
    }

    public function isLoss(): bool
    {
        return $this->cost - $this->saved >= self::LEAST_SECONDS_OF_LOSS;
    }

    public function sentence(): string
    {
        $isMostlyCompiled = $this->profile->share($this->saved / self::SAVED_PER_COMPILED_SECOND) > 0.5;
        $seen = $this->profile->unseenSeconds() > 0 ? 'that part' : 'this run';
        $upshot = match (true) {
            $this->isLoss() && $this->cost > self::UNCERTAINTY * $this->saved => ", so it made $seen slower",
            $this->cost >= self::LEAST_SECONDS_OF_LOSS && $this->saved < self::UNCERTAINTY * $this->cost
                => ', so it about broke even',
            default => '',
        };
        return 'The JIT saved an estimated ' . Words::duration($this->saved) . ($isMostlyCompiled ? ' or more' : '')
            . ' and cost ' . Words::duration($this->cost) . "$upshot.";
    }
}
