<?php

declare(strict_types=1);

namespace Tracejit\Bench;

use Tracejit\Cli\Race;

/** Prints one group of workloads, a row as soon as it is measured. */
final class Table
{
    /** @var array<string, list<float>> tracejit's speed-ups over each rival */
    private array $speedUps;

    /** @param list<string> $engines */
    public function __construct(string $title, array $engines)
    {
        $this->speedUps = array_fill_keys(array_diff($engines, ['tracejit']), []);
        printf("\n%-18s%s", $title, self::cells('%15s', $engines));
        echo self::cells('%16s', preg_filter('/^/', 'vs ', array_keys($this->speedUps))), "\n";
    }

    public function add(string $name, Race $race): void
    {
        printf('%-18s', $name);
        foreach ($race->best as $timing) {
            printf('%9.3f /%4.0f', $timing->cpuSeconds, $timing->peakMiB);
        }
        foreach (array_keys($this->speedUps) as $rival) {
            printf('%15.2fx', $this->speedUps[$rival][] = $race->speedUp('tracejit', $rival));
        }
        echo "\n";
    }

    public function note(string $name, string $text): void
    {
        printf("%-18s%s\n", $name, $text);
    }

    public function finish(): void
    {
        if (!$this->speedUps['interpreter']) {
            return;
        }
        $mean = static fn (array $ratios): float => exp(array_sum(array_map(log(...), $ratios)) / count($ratios));
        $indent = 18 + 15 * (count($this->speedUps) + 1);
        foreach (['geometric mean' => $mean, 'worst' => min(...)] as $label => $summary) {
            echo str_pad($label, $indent), self::cells('%15.2fx', array_map($summary, $this->speedUps)), "\n";
        }
    }

    /** @param array<string|float> $values */
    private static function cells(string $format, array $values): string
    {
        return vsprintf(str_repeat($format, count($values)), $values);
    }
}
