<?php

declare(strict_types=1);

namespace Tracejit\Cli;

/** Reruns a script with parts of the JIT switched off, to see which part it needs in order to misbehave. */
final class Bisector
{
    /** Each round of exclusion costs a whole search, and a fault that needs more is not local. */
    private const MAX_PATTERNS = 8;

    private readonly Outcome $expected;
    private readonly float $timeout;
    /** @var array<int, Region> what the latest misbehaving run compiled */
    private array $regions = [];
    /** @var ?array<string, string> the files of the user's tracejit.cache_dir as they were at the start, by name */
    private ?array $cache = null;

    /** @param \Closure(string): void $progress */
    public function __construct(
        private readonly Script $script,
        private readonly IgnoredOutput $ignored,
        private readonly \Closure $progress,
    ) {
        if (($folder = $script->cacheFolder()) !== '') {
            $names = array_filter(@scandir($folder) ?: [], static fn (string $name): bool => is_file("$folder/$name"));
            $read = static fn (string $name): string => (string) @file_get_contents("$folder/$name");
            $this->cache = array_combine($names, array_map($read, $names));
        }
        $command = $script->command($script->php->interpreter(null));
        $start = hrtime(true);
        $this->expected = $ignored->removeFrom(Process::run($command, stdin: $script->stdin));
        // Miscompiled code may never end.
        $this->timeout = 10 + 10 * (hrtime(true) - $start) / 1e9;
        $second = $ignored->removeFrom(Process::run($command, stdin: $script->stdin));
        $variation = $second->differenceFrom($this->expected);
        if ($variation !== null) {
            throw new Failure(
                "the script varies on the interpreter itself ($variation); make it repeatable, or use --ignore PATTERN",
            );
        }
    }

    /**
     * How the script misbehaves under these settings; null if it behaves.
     *
     * @param array<string, string|int> $settings
     */
    public function symptom(array $settings = []): ?string
    {
        $outcome = $this->run($settings + ['tracejit.dump' => 'regions']);
        $symptom = $outcome->differenceFrom($this->expected);
        if ($symptom !== null) {
            $this->regions = Region::allIn($outcome->stderr);
        }
        $label = urldecode(http_build_query($settings, arg_separator: ' ')) ?: 'everything on';
        ($this->progress)("$label: " . ($symptom === null ? 'behaves' : 'misbehaves'));
        return $symptom;
    }

    /**
     * The compilation that makes the script misbehave; null if it does so without any.
     * The latest run must have misbehaved under the same settings.
     *
     * @param array<string, string|int> $settings
     */
    public function culprit(array $settings = []): ?Region
    {
        $regions = $this->regions;
        $misbehaves = fn (int $limit): bool => $this->symptom($settings + ['tracejit.max_traces' => $limit]) !== null;
        if (!$regions || $misbehaves(0)) {
            return null;
        }
        $number = self::firstTrue(max(array_keys($regions)), $misbehaves);
        return $this->regions[$number] ?? throw new Failure('the script compiles other regions from run to run');
    }

    /** The number of the earliest compilation that the fault needs: the culprit's own if it fails alone. */
    public function earliestNeeded(Region $culprit): int
    {
        return self::firstTrue($culprit->number, fn (int $skipped): bool => $this->symptom([
            'tracejit.max_traces' => $culprit->number,
            'tracejit.skip_traces' => $skipped,
        ]) === null);
    }

    /**
     * @param array<string, string|int> $settings under which the script misbehaves
     * @return list<string> each pass without which it behaves
     */
    public function guiltyPasses(array $settings): array
    {
        $folder = new TempFolder();
        $stats = "$folder->path/stats.json";
        $this->run(['tracejit.max_traces' => 0, 'tracejit.stats_file' => $stats]);
        if (!is_file($stats)) {
            throw new Failure('the script ends without letting tracejit write its statistics, which name the passes');
        }
        return array_values(array_filter(
            json_decode(file_get_contents($stats), true)['passes'],
            fn (string $pass): bool => $this->symptom($settings + ['tracejit.disable_passes' => $pass]) === null,
        ));
    }

    /** A value of `tracejit.exclude` under which the whole script was seen to behave; null if none was found. */
    public function exclusion(Region $culprit): ?string
    {
        $patterns = [];
        // The same fault can be in other regions, and a function can be compiled again as part of its caller.
        while ($culprit !== null && count($patterns) < self::MAX_PATTERNS) {
            $untried = array_diff($culprit->patterns(), $patterns);
            if (!$untried) {
                break;
            }
            $patterns[] = reset($untried);
            $settings = ['tracejit.exclude' => implode(',', $patterns)];
            if ($this->symptom($settings) === null) {
                return $settings['tracejit.exclude'];
            }
            $culprit = $this->culprit($settings);
        }
        return null;
    }

    /** @param array<string, string|int> $settings */
    private function run(array $settings): Outcome
    {
        // A run adds to its cache, and would then compile other regions the next time.
        if ($this->cache !== null) {
            $copy = new TempFolder();
            array_map($copy->write(...), array_keys($this->cache), $this->cache);
            $settings['tracejit.cache_dir'] = $copy->path;
        }
        $command = $this->script->command($this->script->php->tracejit(null), $settings);
        return $this->ignored->removeFrom(Process::run($command, timeout: $this->timeout, stdin: $this->script->stdin));
    }

    /** @param \Closure(int): bool $holds taken to be false at 0 and true at $high */
    private static function firstTrue(int $high, \Closure $holds): int
    {
        for ($low = 0; $high - $low > 1;) {
            $middle = intdiv($low + $high, 2);
            [$low, $high] = $holds($middle) ? [$low, $middle] : [$middle, $high];
        }
        return $high;
    }
}
