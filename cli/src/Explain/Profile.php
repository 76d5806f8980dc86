<?php

declare(strict_types=1);

namespace Tracejit\Cli\Explain;

use Tracejit\Cli\Failure;

/** The sum of the profiles in some stats files. */
final class Profile
{
    /** With tracejit.profile=full, this much of the compiler's time goes to printing its IR and assembly. */
    private const LISTING_SHARE = 0.6;
    /** A profile covers neither its process's start, nor its own writing and what follows. */
    private const UNCOVERED_SECONDS_PER_PROCESS = 0.1;
    private const LEAST_UNSEEN_SHARE = 0.2;
    /** A process that has used many times what its samples add up to has stopped the sampling. */
    private const MOST_WATCHED_PER_SAMPLED = 3;

    public int $processes = 0;
    /** Those in which the JIT never ran, and their time. */
    public int $offProcesses = 0;
    public float $offSeconds = 0.0;
    /** The interpreter's time in the others, where it counts and records for the JIT. */
    public float $countedSeconds = 0.0;
    public readonly Call $calls;
    public int $samples = 0;
    /** @var array<string, float> seconds by activity */
    public array $totals = [];
    /** @var array<string, FunctionProfile> */
    public array $functions = [];
    /** @var array<string, Region> */
    public array $regions = [];
    public int $compilations = 0;
    public int $evictions = 0;
    public int $refusalsForRoom = 0;
    /** Why the JIT was off, if it was in any process. */
    public ?string $disabledReason = null;
    private float $watchedSeconds = 0.0;

    /** @param ?float $spentSeconds the processor time of the program and all its children, if that is known */
    public function __construct(public readonly ?float $spentSeconds = null)
    {
        $this->calls = new Call('', '', '');
    }

    public static function keyOf(Json $function): string
    {
        return "{$function->string('name')} {$function->file()}:{$function->int('line')}";
    }

    public function add(Json $stats): void
    {
        $this->processes++;
        $this->compilations += $stats->int('traces_compiled');
        $this->evictions += $stats->int('evictions');
        $refusals = $stats->object('not_compiled');
        $this->refusalsForRoom += $refusals->has('buffer_full') ? $refusals->int('buffer_full') : 0;
        $this->disabledReason ??= $stats->has('disabled_reason') ? $stats->string('disabled_reason') : null;
        if (!$stats->has('profile')) {
            throw new Failure("$stats->path has no profile; set tracejit.profile to lines or full where it is written");
        }
        $profile = $stats->object('profile');
        $this->addTotals($profile, wasOff: $stats->has('disabled_reason') && $stats->int('traces_compiled') === 0);
        if ($profile->has('stacks')) {
            $this->calls->addStacks($profile);
        }
        foreach ($profile->objects('functions') as $function) {
            [$name, $file] = [$function->string('name'), $function->file()];
            ($this->functions[self::keyOf($function)] ??= new FunctionProfile($name, $file))->add($function);
        }
        foreach ($profile->objects('regions') as $entry) {
            $region = new Region($entry);
            $key = "$region->kind $region->function $region->file:$region->line";
            $this->regions[$key] = isset($this->regions[$key]) ? $this->regions[$key]->plus($region) : $region;
        }
    }

    public function total(string ...$activities): float
    {
        return array_sum(array_intersect_key($this->totals, array_flip($activities)));
    }

    /** The time of processes that left no profile. It is 0 if that is too little to tell from start-up. */
    public function unseenSeconds(): float
    {
        $unseen = (float) $this->spentSeconds - $this->watchedSeconds;
        $least = max(
            self::UNCOVERED_SECONDS_PER_PROCESS * $this->processes,
            self::LEAST_UNSEEN_SHARE * $this->spentSeconds,
        );
        return $unseen >= $least ? $unseen : 0.0;
    }

    public function isMostlyOff(): bool
    {
        return $this->offProcesses === $this->processes || $this->share($this->offSeconds) > 0.5;
    }

    public function seconds(): float
    {
        return array_sum($this->totals);
    }

    public function share(float $seconds): float
    {
        return $seconds > 0 && $this->seconds() > 0 ? $seconds / $this->seconds() : 0.0;
    }

    /** @return list<Line> */
    public function lines(): array
    {
        $linesOf = static fn (FunctionProfile $function): array => $function->lines;
        return array_merge(...array_map($linesOf, array_values($this->functions)));
    }

    private function addTotals(Json $profile, bool $wasOff): void
    {
        $totals = $profile->object('totals');
        $seconds = [];
        foreach ($totals->keys() as $activity) {
            $this->samples += $totals->object($activity)->int('samples');
            $seconds[$activity] = $totals->object($activity)->float('seconds');
        }
        $isListed = static fn (Json $region): bool => $region->string('assembly') !== '';
        if (isset($seconds['compiler']) && array_filter($profile->objects('regions'), $isListed) !== []) {
            $seconds['compiler'] -= $seconds['listing'] = self::LISTING_SHARE * $seconds['compiler'];
        }
        foreach ($seconds as $activity => $part) {
            $this->totals[$activity] = $this->total((string) $activity) + $part;
        }
        $this->offProcesses += (int) $wasOff;
        $this->offSeconds += $wasOff ? array_sum($seconds) : 0.0;
        $this->countedSeconds += $wasOff ? 0.0 : $seconds['interpreter'] ?? 0.0;
        // A module of an earlier release does not tell.
        $watched = $profile->has('watched_seconds') ? $profile->float('watched_seconds') : INF;
        $this->watchedSeconds += min($watched, self::MOST_WATCHED_PER_SAMPLED * array_sum($seconds));
    }
}
