<?php

declare(strict_types=1);

namespace Tracejit\Generator\Runner;

use Tracejit\Tests\CacheDamage;

/** Runs one program with and without the JIT, and judges the results. */
final class Comparison
{
    private const SANITIZER = '/Sanitizer|runtime error:/';

    /** @var array<string, string> the same allocator as the JIT's run, without the sanitizer's slow start */
    private readonly array $interpreterEnvironment;

    /**
     * @param string $file where the program goes: the same for both runs, since warnings name it
     * @param array<string, string> $sanitizer the environment that the sanitizer build needs, if the module is one
     * @param ?RequestState $state for a program that spans requests
     */
    public function __construct(
        private readonly Mode $mode,
        public readonly string $file,
        private readonly bool $hasModule,
        private readonly array $sanitizer,
        private readonly ?RequestState $state,
    ) {
        $this->interpreterEnvironment = array_diff_key($sanitizer, ['LD_PRELOAD' => true]);
    }

    public function judge(string $source, float $timeout): Verdict
    {
        file_put_contents($this->file, $source);
        $expected = $this->interpret($timeout, $this->interpreterEnvironment);
        if ($crash = self::engineCrash($expected)) {
            return $crash;
        }
        if ($expected->timedOut && $this->engineHangs($timeout)) {
            return new Verdict(Failure::EngineCrash, 'it never finishes one operation');
        }
        if ($expected->timedOut || $expected->status !== 0 || $this->hasFailedRequest($expected)) {
            $end = $expected->timedOut ? 'time-out' : "status $expected->status";
            return new Verdict(Failure::Invalid, "$end\n" . substr($expected->stdout . $expected->stderr, -400));
        }

        return $this->mode->usesCache() ? $this->judgeWithCache($expected, $timeout) : $this->judgeJit($expected, $timeout);
    }

    /** The cache stays if a run fails, as it was before that run. */
    private function judgeWithCache(Process $expected, float $timeout): Verdict
    {
        $folder = "$this->file.cache";
        array_map(unlink(...), glob("$folder/*"));
        foreach (['empty', 'whole', 'damaged'] as $cache) {
            if ($cache === 'damaged') {
                (new CacheDamage($this->mode->seed))->spoil($folder);
            }
            $before = array_map(file_get_contents(...), $paths = glob("$folder/*"));
            $verdict = $this->judgeJit($expected, $timeout);
            if ($verdict->failure !== null) {
                array_map(unlink(...), glob("$folder/*"));
                array_map(file_put_contents(...), $paths, $before);
                return $verdict;
            }
        }
        array_map(unlink(...), glob("$folder/*"));
        is_dir($folder) && rmdir($folder);
        return $verdict;
    }

    private function judgeJit(Process $expected, float $timeout): Verdict
    {
        $actual = $this->launch($this->mode->jit($this->file, $this->statsFile()), $timeout, $this->sanitizer);
        $statistics = $this->takeStatistics();
        [$failure, $detail] = self::abnormalEnd($actual, $statistics)
            ?? $this->difference($expected, $actual)
            ?? [$this->hasModule && !isset($statistics['internal_errors']) ? Failure::NoStatistics : null, $actual->stderr];
        // The engine may misuse memory in a way that shows only under the sanitizer.
        if ($failure !== null && $this->sanitizer !== []) {
            if ($crash = self::engineCrash($this->interpret($timeout, $this->sanitizer))) {
                return $crash;
            }
        }
        if ($failure === Failure::Output && !$this->repeats($expected, $timeout)) {
            return new Verdict(Failure::Invalid, "two runs differ\n$detail");
        }
        return new Verdict($failure, $detail, $statistics);
    }

    /** The shell commands that show the failure. */
    public function commands(): string
    {
        $quote = static fn (string $word): string => preg_match('~^[\w./=-]+$~D', $word) === 1 ? $word : escapeshellarg($word);
        $environment = $this->state?->shellPrefix() ?? '';
        $inherited = array_flip(['USE_ZEND_ALLOC', 'LD_PRELOAD', 'ASAN_OPTIONS', 'UBSAN_OPTIONS']);
        foreach ($this->sanitizer + array_intersect_key(getenv(), $inherited) as $name => $value) {
            $environment .= "$name={$quote($value)} ";
        }
        $line = static fn (array $command): string => $environment . implode(' ', array_map($quote, $command));
        return "interpreter: {$line($this->mode->interpreter($this->file))}\n"
            . "JIT:         {$line($this->mode->jit($this->file, $this->statsFile()))}";
    }

    /** @param array<string, string> $environment */
    private function interpret(float $timeout, array $environment): Process
    {
        return $this->launch($this->mode->interpreter($this->file), $timeout, $environment);
    }

    /**
     * @param non-empty-list<string> $command
     * @param array<string, string> $environment
     */
    private function launch(array $command, float $timeout, array $environment): Process
    {
        return $this->state?->serve($command, $timeout, $environment) ?? new Process($command, $timeout, $environment);
    }

    /** A server's exit status tells only of its last request. */
    private function hasFailedRequest(Process $run): bool
    {
        return $this->state !== null && preg_match('/^(Fatal|Parse) error: /m', $run->stdout) === 1;
    }

    private static function engineCrash(Process $interpreter): ?Verdict
    {
        // That is how the crash of a pool's worker shows.
        if (preg_match('/request \d+ got no reply/', $interpreter->stderr, $loss) === 1) {
            return new Verdict(Failure::EngineCrash, $loss[0]);
        }
        return $interpreter->signal === null || $interpreter->timedOut
            ? null
            : new Verdict(Failure::EngineCrash, "signal $interpreter->signal\n" . substr($interpreter->stderr, 0, 400));
    }

    /** PHP stops an endless loop of the program at its time limit, and has to terminate one in its own code. */
    private function engineHangs(float $timeout): bool
    {
        $command = $this->mode->interpreter($this->file);
        array_splice($command, -1, 0, ['-d', 'max_execution_time=1', '-d', 'hard_timeout=1']);
        $run = $this->launch($command, $timeout, $this->interpreterEnvironment);
        return str_contains($run->stderr, 'seconds exceeded (terminated)');
    }

    private function statsFile(): string
    {
        return "$this->file.json";
    }

    /** @return array<string, int> the counters, added up over a pool's workers */
    private function takeStatistics(): array
    {
        $sums = [];
        foreach (glob("{$this->statsFile()}*") as $path) {
            foreach (array_filter((array) json_decode(file_get_contents($path), true), is_int(...)) as $key => $count) {
                $sums[$key] = ($sums[$key] ?? 0) + $count;
            }
            unlink($path);
        }
        return $sums;
    }

    private function repeats(Process $expected, float $timeout): bool
    {
        return $this->difference($expected, $this->interpret($timeout, $this->interpreterEnvironment)) === null;
    }

    /**
     * @param array<string, mixed> $statistics
     * @return ?array{Failure, string}
     */
    private static function abnormalEnd(Process $actual, array $statistics): ?array
    {
        $stderr = substr($actual->stderr, 0, 2000);
        return match (true) {
            $actual->timedOut => [Failure::Timeout, $stderr],
            preg_match(self::SANITIZER, $actual->stderr) === 1 => [Failure::Sanitizer, $stderr],
            $actual->signal !== null => [Failure::Crash, "signal $actual->signal\n$stderr"],
            ($statistics['internal_errors'] ?? 0) > 0 => [Failure::InternalError, $stderr],
            default => null,
        };
    }

    /** @return ?array{Failure, string} */
    private function difference(Process $expected, Process $actual): ?array
    {
        if ($actual->status !== $expected->status) {
            return [Failure::Status, "status $actual->status\n" . substr($actual->stdout . $actual->stderr, -400)];
        }
        [$expectedReport, $report] = [new MemoryReport($expected->stdout), new MemoryReport($actual->stdout, $this->sanitizer !== [])];
        [$left, $right] = [$expectedReport->text, $report->text];
        if ($left === $right) {
            return $report->excessOver($expectedReport);
        }
        $at = strspn($left ^ $right, "\0");
        $excerpt = static fn (string $text): string => addcslashes(substr($text, max(0, $at - 50), 130), "\0..\37\177..\377");
        $line = substr_count($left, "\n", 0, $at) + 1;
        return [Failure::Output, "line $line of the output\nexpected: {$excerpt($left)}\nactual:   {$excerpt($right)}"];
    }
}
