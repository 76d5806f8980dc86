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
        $describe = static fn (Finding $finding): array => self::place($finding->line) + [
            'source' => $report->sources->excerpt($finding->line->function->file, $finding->line->number),
            'kind' => $finding->kind,
            'cause' => $finding->cause,
            'advice' => $finding->advice,
            'price' => $finding->price(),
            'seconds' => self::rounded($finding->seconds),
            'share' => self::rounded($report->profile->share($finding->seconds)),
        ];
        $summarise = static fn (FunctionSummary $summary): array => self::place($summary->hottestLine) + [
            'seconds' => self::rounded($summary->seconds),
            'share' => self::rounded($report->profile->share($summary->seconds)),
            'compiled' => $summary->compiledShare === null ? null : self::rounded($summary->compiledShare),
            'remark' => $summary->remark,
        ];
        $countExits = static fn (Line $line): array => self::place($line) + [
            'count' => $line->exitCount(),
            'kind' => $line->commonestExit(),
            'reason' => ExitKinds::reason($line->commonestExit()),
        ];
        return json_encode([
            'healthy' => $report->verdict->isHealthy,
            'verdict' => $report->verdict->text,
            'saved_seconds' => self::rounded($report->balance->saved),
            'cost_seconds' => self::rounded($report->balance->cost),
            'unseen_seconds' => self::rounded($report->profile->unseenSeconds()),
            'findings' => array_map($describe, $report->findings),
            'remarks' => array_map($describe, $report->remarks),
            'functions' => array_map($summarise, $report->dearestFunctions()),
            'exits' => array_map($countExits, $report->hotExits()),
            'caveats' => $report->caveats(),
            'exit_status' => $report->exitStatus,
            'processes' => $report->profile->processes,
            'samples' => $report->profile->samples,
            'seconds' => self::rounded($report->profile->seconds()),
            'time' => (object) array_map(self::rounded(...), array_filter($report->breakdown())),
            'builtins' => (object) array_map(self::rounded(...), $report->builtins()),
        ], self::FLAGS) . "\n";
    }

    /** @return array{file: string, line: int, function: string} */
    private static function place(Line $line): array
    {
        return ['file' => $line->function->file, 'line' => $line->number, 'function' => $line->function->name];
    }

    private static function rounded(float $number): float
    {
        return round($number, 6);
    }
}
