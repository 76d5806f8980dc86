<?php

declare(strict_types=1);

namespace Tracejit\Tests;

/** Performs tests, prints those that do not pass, and keeps count. */
final class Report
{
    public int $passed = 0;
    public int $failed = 0;
    public int $skipped = 0;

    /** @param \Closure(): void $test */
    public function perform(string $name, \Closure $test): void
    {
        try {
            $test();
            $this->passed++;
        } catch (Skipped $skipped) {
            $this->skipped++;
            echo "skip $name: {$skipped->getMessage()}\n";
        } catch (\Throwable $error) {
            $this->failed++;
            echo "FAIL $name", self::place($error), ': ', str_replace("\n", "\n     ", $error->getMessage()), "\n";
        }
    }

    public function total(): int
    {
        return $this->passed + $this->failed + $this->skipped;
    }

    public function summary(): string
    {
        return "$this->passed passed, $this->failed failed" . ($this->skipped ? ", $this->skipped skipped" : '');
    }

    /** Where an unexpected error arose, or else the line of the feature test that failed. */
    private static function place(\Throwable $error): string
    {
        if (!$error instanceof Failed) {
            return ' (' . $error::class . " at {$error->getFile()}:{$error->getLine()})";
        }
        foreach ($error->getTrace() as $frame) {
            if (str_contains($frame['file'] ?? '', '/tests/features/')) {
                return " (line {$frame['line']})";
            }
        }
        return '';
    }
}
