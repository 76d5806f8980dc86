<?php

declare(strict_types=1);

namespace Tracejit\Generator\Runner;

/** Runs one program with and without the JIT, and judges the results. */
final class Comparison
{
    private const SANITIZER = '/Sanitizer|runtime error:/';
    /** A program prints this figure, which is compared with some slack rather than as text. */
    private const HEAP_GROWTH = '/^heap growth (-?\d+)$/m';
    /** Less than a dozen of the smallest strings, or two arrays. */
    private const HEAP_SLACK = 256;
    /** The engine's arena grows in blocks of this size, and a loaded module can shift when. */
    private const ARENA_BLOCK = 65536;

    /** @param string $file where the program goes: the same for both runs, since warnings name it */
    public function __construct(private readonly Mode $mode, public readonly string $file, private readonly bool $hasModule)
    {
    }

    public function judge(string $source, float $timeout): Verdict
    {
        file_put_contents($this->file, $source);
        $expected = new Process($this->mode->interpreter($this->file), $timeout);
        if ($expected->timedOut || $expected->status !== 0) {
            $end = $expected->timedOut ? 'time-out' : "status $expected->status, signal " . ($expected->signal ?? 'none');
            return new Verdict(Failure::Invalid, "$end\n" . substr($expected->stdout . $expected->stderr, -400));
        }

        $actual = new Process($this->mode->jit($this->file, $this->statsFile()), $timeout);
        $statistics = $this->takeStatistics();
        [$failure, $detail] = self::abnormalEnd($actual, $statistics)
            ?? self::difference($expected, $actual)
            ?? self::leak($expected, $actual)
            ?? [$this->hasModule && !isset($statistics['internal_errors']) ? Failure::NoStatistics : null, $actual->stderr];
        if ($failure === Failure::Output && !$this->repeats($expected, $timeout)) {
            return new Verdict(Failure::Invalid, "two runs differ\n$detail");
        }
        return new Verdict($failure, $detail, $statistics);
    }

    /** The shell commands that show the failure. */
    public function commands(): string
    {
        $quote = static fn (string $word): string => preg_match('~^[\w./=-]+$~D', $word) === 1 ? $word : escapeshellarg($word);
        $environment = '';
        foreach (['USE_ZEND_ALLOC', 'LD_PRELOAD', 'ASAN_OPTIONS', 'UBSAN_OPTIONS'] as $name) {
            $environment .= getenv($name) === false ? '' : "$name={$quote(getenv($name))} ";
        }
        $line = static fn (array $command): string => $environment . implode(' ', array_map($quote, $command));
        return "interpreter: {$line($this->mode->interpreter($this->file))}\n"
            . "JIT:         {$line($this->mode->jit($this->file, $this->statsFile()))}";
    }

    private function statsFile(): string
    {
        return "$this->file.json";
    }

    /** @return array<string, mixed> */
    private function takeStatistics(): array
    {
        clearstatcache();
        if (!is_file($this->statsFile())) {
            return [];
        }
        $statistics = json_decode(file_get_contents($this->statsFile()), true);
        unlink($this->statsFile());
        return is_array($statistics) ? $statistics : [];
    }

    private function repeats(Process $expected, float $timeout): bool
    {
        return self::difference($expected, new Process($this->mode->interpreter($this->file), $timeout)) === null;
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
    private static function difference(Process $expected, Process $actual): ?array
    {
        if ($actual->status !== $expected->status) {
            return [Failure::Status, "status $actual->status\n" . substr($actual->stdout . $actual->stderr, -400)];
        }
        [$left, $right] = preg_replace(self::HEAP_GROWTH, 'heap growth', [$expected->stdout, $actual->stdout]);
        if ($left === $right) {
            return null;
        }
        $at = strspn($left ^ $right, "\0");
        $excerpt = static fn (string $text): string => addcslashes(substr($text, max(0, $at - 50), 130), "\0..\37\177..\377");
        $line = substr_count($left, "\n", 0, $at) + 1;
        return [Failure::Output, "line $line of the output\nexpected: {$excerpt($left)}\nactual:   {$excerpt($right)}"];
    }

    /** @return ?array{Failure, string} */
    private static function leak(Process $expected, Process $actual): ?array
    {
        $growth = static fn (Process $run): int => preg_match(self::HEAP_GROWTH, $run->stdout, $match) === 1 ? (int) $match[1] : 0;
        $excess = $growth($actual) - $growth($expected);
        return $excess > self::HEAP_SLACK && abs($excess - self::ARENA_BLOCK) > self::HEAP_SLACK
            ? [Failure::Leak, "the heap ends $excess bytes above the interpreter's"]
            : null;
    }
}
