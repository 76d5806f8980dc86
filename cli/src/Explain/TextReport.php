<?php

declare(strict_types=1);

namespace Tracejit\Cli\Explain;

/** A report for a terminal. */
final class TextReport
{
    private const MOST_FINDINGS = 10;
    private const MOST_FUNCTIONS = 10;
    private const MOST_EXITS = 5;
    private const WIDTH = 100;

    public static function render(Report $report): string
    {
        $text = self::paragraph('', $report->verdict->text);
        foreach (array_slice($report->findings, 0, self::MOST_FINDINGS) as $index => $finding) {
            $text .= "\n" . self::finding($report, $finding, ($index + 1) . '. ');
        }
        if (($more = count($report->findings) - self::MOST_FINDINGS) > 0) {
            $text .= "\n--json and --html have $more more.\n";
        }
        foreach ($report->remarks as $remark) {
            $text .= "\n" . self::finding($report, $remark, 'Too small to matter: ');
        }
        $text .= self::functions($report) . self::exits($report);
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

    private static function functions(Report $report): string
    {
        $text = '';
        foreach (array_slice($report->dearestFunctions(), 0, self::MOST_FUNCTIONS) as $summary) {
            $share = Words::percent($report->profile->share($summary->seconds));
            $compiled = $summary->compiledShare === null ? '-' : Words::percent($summary->compiledShare);
            $text .= sprintf("%7s %9s  %s\n", $share, $compiled, self::shortPlace($summary->hottestLine))
                . ($summary->remark === '' ? '' : self::paragraph(str_repeat(' ', 21), $summary->remark));
        }
        return $text === '' ? '' : "\nThe dearest functions:\n   time  compiled\n$text";
    }

    private static function exits(Report $report): string
    {
        $text = '';
        foreach (array_slice($report->hotExits(), 0, self::MOST_EXITS) as $line) {
            $text .= sprintf("%11s  %s\n", number_format($line->exitCount()), self::shortPlace($line))
                . self::paragraph(str_repeat(' ', 15), 'because ' . ExitKinds::reason($line->commonestExit()));
        }
        return $text === '' ? '' : "\nThe most frequent exits from compiled code:\n$text";
    }

    private static function shortPlace(Line $line): string
    {
        $name = Words::shortName($line->function->name);
        return Words::printable("$name, " . basename($line->function->file) . ":$line->number");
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
            . self::paragraph('   ', "Try: $finding->advice")
            . self::paragraph('   ', "Price: {$finding->price()}");
    }

    /** Only a terminal gets it wrapped, so that a search of the output finds whole sentences. */
    private static function paragraph(string $indent, string $text): string
    {
        $text = Words::printable($text);
        $text = stream_isatty(STDOUT) ? wordwrap($text, self::WIDTH - strlen($indent), "\n$indent") : $text;
        return "$indent$text\n";
    }
}
