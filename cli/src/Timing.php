<?php

declare(strict_types=1);

namespace Tracejit\Cli;

/** The cost of one whole process and its children, start-up and compilation included. */
final class Timing
{
    private function __construct(
        public readonly float $cpuSeconds,
        public readonly float $wallSeconds,
        public readonly float $peakMiB,
        public readonly Outcome $outcome,
    ) {
    }

    /** @param list<string> $command */
    public static function of(array $command, string $stdin = '/dev/null'): self
    {
        $folder = new TempFolder();
        $report = "$folder->path/usage.json";
        $outcome = Process::run([PHP_BINARY, '-n', __DIR__ . '/measure.php', $report, ...$command], stdin: $stdin);
        if (!is_file($report)) {
            throw new Failure("cannot time $command[0]: {$outcome->complaint()}");
        }
        $usage = json_decode(file_get_contents($report), true);
        return new self($usage['cpu_seconds'], $usage['wall_seconds'], $usage['peak_mib'], $outcome);
    }
}
