<?php

declare(strict_types=1);

namespace Tracejit\Cli\Explain;

/** A report for tools. */
final class JsonReport
{
    private const FLAGS = JSON_PRETTY_PRINT | JSON_UNESCAPED_SLASHES | JSON_PRESERVE_ZERO_FRACTION | JSON_HEX_TAG
        | JSON_INVALID_UTF8_SUBSTITUTE | JSON_THROW_ON_ERROR;

    public static function render(Report $report): string
    {
        $describe = static fn (Finding $finding): array => [
            'file' => $finding->line->function->file,
            'line' => $finding->line->number,
            'function' => $finding->line->function->name,
            'source' => $report->sources->excerpt($finding->line->function->file, $finding->line->number),
            'kind' => $finding->kind,
            'cause' => $finding->cause,
            'advice' => $finding->advice,
            'seconds' => self::rounded($finding->seconds),
            'share' => self::rounded($report->profile->share($finding->seconds)),
        ];
        return json_encode([
            'healthy' => $report->isHealthy(),
            'verdict' => $report->verdict(),
            'findings' => array_map($describe, $report->findings),
            'remarks' => array_map($describe, $report->remarks),
            'caveats' => $report->caveats(),
            'exit_status' => $report->exitStatus,
            'processes' => $report->profile->processes,
            'samples' => $report->profile->samples,
            'seconds' => self::rounded($report->profile->seconds()),
            'time' => (object) array_map(self::rounded(...), array_filter($report->breakdown())),
            'builtins' => (object) array_map(self::rounded(...), $report->builtins()),
        ], self::FLAGS) . "\n";
    }

    private static function rounded(float $number): float
    {
        return round($number, 6);
    }
}
