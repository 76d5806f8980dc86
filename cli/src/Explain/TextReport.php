<?php

declare(strict_types=1);

namespace Tracejit\Cli\Explain;

/** A report for a terminal. */
final class TextReport
{
    private const MOST_FINDINGS = 10;
    private const WIDTH = 100;

    public static function render(Report $report): string
    {
        $text = self::paragraph('', $report->verdict());
        foreach (array_slice($report->findings, 0, self::MOST_FINDINGS) as $index => $finding) {
            $text .= "\n" . self::finding($report, $finding, ($index + 1) . '. ');
        }
        if (($more = count($report->findings) - self::MOST_FINDINGS) > 0) {
            $text .= "\n--json and --html have $more more.\n";
        }
        foreach ($report->remarks as $remark) {
            $text .= "\n" . self::finding($report, $remark, 'Too small to matter: ');
        }
        $text .= "\nWhere the time went ({$report->extent()}):\n";
        foreach ($report->breakdown() as $group => $seconds) {
            if ($report->profile->share($seconds) >= 0.01) {
                $title = Words::printable($report->titleOf($group));
                $text .= sprintf("%7s  %s\n", Words::percent($report->profile->share($seconds)), $title);
            }
        }
        foreach ($report->caveats() as $caveat) {
            $text .= "\n" . self::paragraph('', $caveat);
        }
        return $text;
    }

    private static function finding(Report $report, Finding $finding, string $label): string
    {
        $function = $finding->line->function;
        $place = Words::printable(Words::path($function->file) . ":{$finding->line->number} in $function->name");
        $cost = Words::percent($report->profile->share($finding->seconds)) . ', ' . Words::duration($finding->seconds);
        $source = $report->sources->excerpt($function->file, $finding->line->number);
        return "$label$place ($cost)\n"
            . ($source === null ? '' : "       $source\n")
            . self::paragraph('   ', $finding->cause)
            . self::paragraph('   ', "Try: $finding->advice");
    }

    /** Only a terminal gets it wrapped, so that a search of the output finds whole sentences. */
    private static function paragraph(string $indent, string $text): string
    {
        $text = Words::printable($text);
        $text = stream_isatty(STDOUT) ? wordwrap($text, self::WIDTH - strlen($indent), "\n$indent") : $text;
        return "$indent$text\n";
    }
}
