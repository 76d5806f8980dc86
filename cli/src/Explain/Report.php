<?php

declare(strict_types=1);

namespace Tracejit\Cli\Explain;

/** What a profile amounts to, whatever the format. */
final class Report
{
    private const SAMPLES_FOR_CONFIDENCE = 50;
    private const NOTABLE_WARM_UP_SHARE = 0.3;
    /** A line this hot deserves a remark even on a cause that costs little. */
    private const HOT_LINE_SHARE = 0.1;
    private const MOST_REMARKS = 3;
    private const MOST_BUILTINS = 5;
    private const MOST_FUNCTIONS = 25;
    private const LEAST_SHARE_OF_FUNCTION = 0.002;
    private const MOST_EXITS = 10;
    /** Fewer than this are how compiled code learns. */
    private const LEAST_HOT_EXITS = 1000;
    public const GROUPS = [
        'compiled' => ['compiled', 'mixed_types', 'many_classes'],
        'helpers' => ['helper'],
        'builtins' => ['builtin'],
        'handlers' => ['handler'],
        'copying' => ['array_copy'],
        'interpreter' => ['interpreter', 'exit'],
        'loading' => ['loading'],
        'collector' => ['collector'],
        'compiler' => ['compiler'],
        'listing' => ['listing'],
        'other' => ['other'],
    ];
    public const GROUP_TITLES = [
        'compiled' => 'compiled code',
        'helpers' => 'work on strings, arrays and objects',
        'builtins' => 'built-in functions',
        'handlers' => "the engine's handlers",
        'copying' => 'duplicating arrays',
        'interpreter' => 'the interpreter',
        'loading' => 'loading PHP files',
        'collector' => 'the cycle collector',
        'compiler' => 'compiling',
        'listing' => 'listing compiled code for this report',
        'other' => 'start-up and shutdown',
    ];

    /** @var list<Finding> the dearest first */
    public readonly array $findings;
    /** @var list<Finding> for a healthy program: what holds on its hot lines, but costs too little to count */
    public readonly array $remarks;
    /** @var array<string, FunctionSummary> by the profile's keys, the dearest first */
    public readonly array $summaries;
    public readonly Balance $balance;
    public readonly Verdict $verdict;
    public readonly Sources $sources;

    /** @param ?int $exitStatus of the script, if one was run */
    public function __construct(
        public readonly string $subject,
        public readonly Profile $profile,
        public readonly ?int $exitStatus = null,
    ) {
        $this->sources = new Sources();
        $all = [];
        foreach ($profile->isMostlyOff() ? [] : self::causes() as $cause) {
            array_push($all, ...$cause->find($profile));
        }
        usort($all, static fn (Finding $a, Finding $b): int => $b->seconds <=> $a->seconds);
        $this->findings = array_values(array_filter($all, $this->counts(...)));
        $remarks = $this->findings === [] ? array_filter($all, $this->deservesRemark(...)) : [];
        $this->remarks = array_slice($remarks, 0, self::MOST_REMARKS);
        $this->summaries = self::summarise($profile);
        $this->balance = new Balance($profile);
        $this->verdict = new Verdict($profile, $this->balance, $this->findings);
    }

    /** @return list<FunctionSummary> */
    public function dearestFunctions(): array
    {
        $matters = fn (FunctionSummary $summary): bool
            => $this->profile->share($summary->seconds) >= self::LEAST_SHARE_OF_FUNCTION;
        return array_values(array_filter(array_slice($this->summaries, 0, self::MOST_FUNCTIONS), $matters));
    }

    /** @return list<Line> those that leave compiled code most often, whatever that costs */
    public function hotExits(): array
    {
        $isHot = static fn (Line $line): bool => $line->exitCount() >= self::LEAST_HOT_EXITS;
        return array_values(array_filter(Line::withMostExits($this->profile->lines(), self::MOST_EXITS), $isHot));
    }

    public function extent(): string
    {
        $profile = $this->profile;
        return Words::duration($profile->seconds()) . ' of processor time, ' . Words::count($profile->samples, 'sample')
            . ($profile->processes > 1 ? ", $profile->processes processes" : '');
    }

    /** @return list<string> what else the reader should know */
    public function caveats(): array
    {
        $caveats = [];
        if ($this->exitStatus !== null && $this->exitStatus !== 0) {
            $caveats[] = "The script ended with exit status $this->exitStatus.";
        }
        if ($this->profile->samples < self::SAMPLES_FOR_CONFIDENCE) {
            $caveats[] = 'There are few samples, so the shares are rough. A longer run gives better ones.';
        }
        if ($this->warmUpShare() >= self::NOTABLE_WARM_UP_SHARE) {
            $caveats[] = 'About ' . Words::percent($this->warmUpShare()) . ' of the time went to warming up, '
                . 'which is a smaller part of a longer run.';
        }
        if ($this->balance->isLoss() && !$this->profile->isMostlyOff()) {
            $caveats[] = '`tracejit run` keeps profiles, with which later runs pay less for warming up. '
                . '`tracejit compare` measures what this report estimates.';
        }
        if ($this->profile->unseenSeconds() > 0) {
            $caveats[] = 'Time is not seen in programs other than PHP, in a PHP that is started with `-n`, and in one '
                . 'that ends without shutting down, as forked workers often do. For PHPStan, use `tracejit explain -d '
                . 'disable_functions=pcntl_fork`. Give Psalm `--threads=1 --scan-threads=1`.';
        }
        return $caveats;
    }

    /** @return array<string, float> seconds by the keys of GROUP_TITLES, the largest first */
    public function breakdown(): array
    {
        $sum = fn (array $activities): float => $this->profile->total(...$activities);
        $seconds = array_map($sum, self::GROUPS);
        arsort($seconds);
        return $seconds;
    }

    /** @return array<string, float> the same for one line or function */
    public static function breakdownOf(Line|FunctionProfile $code): array
    {
        $sum = static fn (array $activities): float => $code->seconds(...$activities);
        return array_filter(array_map($sum, self::GROUPS));
    }

    /** @return array<string, float> the seconds of the dearest built-in functions */
    public function builtins(): array
    {
        $seconds = [];
        foreach ($this->profile->lines() as $line) {
            foreach ($line->details('builtin') as $name => $part) {
                $seconds[$name] = ($seconds[$name] ?? 0.0) + $part;
            }
        }
        arsort($seconds);
        $matters = fn (float $part): bool => $this->profile->share($part) >= 0.01;
        return array_slice(array_filter($seconds, $matters), 0, self::MOST_BUILTINS, preserve_keys: true);
    }

    public function titleOf(string $group): string
    {
        $parts = [];
        foreach ($group === 'builtins' ? $this->builtins() : [] as $name => $seconds) {
            $parts[] = "$name " . Words::percent($this->profile->share($seconds));
        }
        return self::GROUP_TITLES[$group] . ($parts === [] ? '' : ' (' . implode(', ', $parts) . ')');
    }

    /** @return array<string, FunctionSummary> */
    private static function summarise(Profile $profile): array
    {
        $summaries = [];
        foreach ($profile->functions as $key => $function) {
            if (($line = Line::hottest($function->lines)) !== null) {
                $summaries[$key] = new FunctionSummary($function, $line, $profile->isMostlyOff());
            }
        }
        uasort($summaries, static fn (FunctionSummary $a, FunctionSummary $b): int => $b->seconds <=> $a->seconds);
        return $summaries;
    }

    /** @return list<Cause> the specific before the general, since the first to claim some time keeps it */
    private static function causes(): array
    {
        return [
            new Causes\AccessByName(),
            new Causes\ArrayCopies(),
            new Causes\ManyClasses(),
            new Causes\UnstableTypes(),
            new Causes\NotCompiled(),
            new Causes\FullBuffer(),
            new Causes\Exceptions(),
            new Causes\FrequentExits(),
            new Causes\EngineHandlers(),
            new Causes\CycleCollection(),
            new Causes\InterpretedCode(),
        ];
    }

    /** The compiler's and the interpreter's time, unless the findings may account for it. */
    private function warmUpShare(): float
    {
        $seconds = $this->profile->total('interpreter', 'exit', 'compiler');
        $explained = array_sum(array_column($this->findings, 'seconds'));
        return $this->profile->compilations > 0 && !$this->profile->isMostlyOff()
            ? $this->profile->share($seconds - $explained)
            : 0.0;
    }

    private function counts(Finding $finding): bool
    {
        // In a short run, one stray sample is a large share.
        $confidence = min(1, $this->profile->samples / self::SAMPLES_FOR_CONFIDENCE);
        return $this->profile->share($finding->seconds) * $confidence >= $finding->leastShare;
    }

    private function deservesRemark(Finding $finding): bool
    {
        return $finding->kind === Causes\UnstableTypes::KIND
            && $this->profile->share($finding->line->seconds()) >= self::HOT_LINE_SHARE;
    }
}
