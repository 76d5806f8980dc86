<?php

declare(strict_types=1);

namespace Tracejit\Cli\Explain;

use Tracejit\Cli\Failure;

/** The sum of the profiles in some stats files. */
final class Profile
{
    public int $processes = 0;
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
        $totals = $profile->object('totals');
        foreach ($totals->keys() as $activity) {
            $this->samples += $totals->object($activity)->int('samples');
            $this->totals[$activity] = $this->total($activity) + $totals->object($activity)->float('seconds');
        }
        foreach ($profile->objects('functions') as $function) {
            [$name, $file] = [$function->string('name'), $function->file()];
            $key = "$name $file:{$function->int('line')}";
            ($this->functions[$key] ??= new FunctionProfile($name, $file))->add($function);
        }
        foreach ($profile->objects('regions') as $entry) {
            $region = new Region($entry);
            $key = "$region->kind $region->function $region->file:$region->line";
            $this->regions[$key] = isset($this->regions[$key]) ? $this->regions[$key]->plus($region) : $region;
        }
    }

    public function total(string $activity): float
    {
        return $this->totals[$activity] ?? 0.0;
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
}
