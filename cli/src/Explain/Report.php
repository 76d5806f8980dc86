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
    private const GROUPS = [
        'compiled' => ['compiled', 'mixed_types', 'many_classes'],
        'helpers' => ['helper'],
        'builtins' => ['builtin'],
        'handlers' => ['handler'],
        'copying' => ['array_copy'],
        'interpreter' => ['interpreter', 'exit'],
        'loading' => ['loading'],
        'collector' => ['collector'],
        'compiler' => ['compiler'],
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
        'other' => 'start-up and shutdown',
    ];

    /** @var list<Finding> the dearest first */
    public readonly array $findings;
    /** @var list<Finding> for a healthy program: what holds on its hot lines, but costs too little to count */
    public readonly array $remarks;
    public readonly Sources $sources;

    /** @param ?int $exitStatus of the script, if one was run */
    public function __construct(
        public readonly string $subject,
        public readonly Profile $profile,
        public readonly ?int $exitStatus = null,
    ) {
        $this->sources = new Sources();
        $all = [];
        foreach ($profile->disabledReason === null || $profile->compilations > 0 ? self::causes() : [] as $cause) {
            array_push($all, ...$cause->find($profile));
        }
        usort($all, static fn (Finding $a, Finding $b): int => $b->seconds <=> $a->seconds);
        $this->findings = array_values(array_filter($all, $this->counts(...)));
        $remarks = $this->findings === [] ? array_filter($all, $this->deservesRemark(...)) : [];
        $this->remarks = array_slice($remarks, 0, self::MOST_REMARKS);
    }

    public function isHealthy(): bool
    {
        return $this->findings === [] && $this->profile->disabledReason === null;
    }

    public function verdict(): string
    {
        if ($this->findings === []) {
            return $this->isHealthy()
                ? 'Healthy: nothing keeps the hot code from running at full speed.'
                : "tracejit was off: {$this->profile->disabledReason}";
        }
        $seconds = array_sum(array_column($this->findings, 'seconds'));
        return Words::count(count($this->findings), 'cause costs', 'causes cost') . ' about '
            . Words::percent($this->profile->share($seconds)) . ' of the time.';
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
        if ($this->findings !== [] && $this->profile->disabledReason !== null) {
            $caveats[] = "tracejit was off for some of the time: {$this->profile->disabledReason}";
        }
        return $caveats;
    }

    /** @return array<string, float> seconds by the keys of GROUP_TITLES, the largest first */
    public function breakdown(): array
    {
        $sum = fn (array $activities): float => array_sum(array_map($this->profile->total(...), $activities));
        $seconds = array_map($sum, self::GROUPS);
        arsort($seconds);
        return $seconds;
    }

    /** @return array<string, float> the same for one line */
    public static function breakdownOf(Line $line): array
    {
        $sum = static fn (array $activities): float => $line->seconds(...$activities);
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
        $seconds = array_sum(array_map($this->profile->total(...), ['interpreter', 'exit', 'compiler']));
        $explained = array_sum(array_column($this->findings, 'seconds'));
        return $this->profile->compilations > 0 ? $this->profile->share($seconds - $explained) : 0.0;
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
