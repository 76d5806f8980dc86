<?php

declare(strict_types=1);

namespace Tracejit\Cli\Explain;

/** The parts of the page that list the dearest functions and the hot exits, each with a link to its line. */
final class Tables
{
    public function __construct(private readonly Report $report, private readonly AnnotatedSource $source)
    {
    }

    public function functions(): string
    {
        $rows = [];
        foreach ($this->report->dearestFunctions() as $summary) {
            $function = $summary->function;
            $rows[] = [
                Words::percent($this->report->profile->share($summary->seconds)),
                Html::bar(Report::breakdownOf($function), $this->report->dearestFunctions()[0]->seconds),
                $this->place($summary->hottestLine),
                $summary->compiledShare === null ? '' : Words::percent($summary->compiledShare),
                Html::sentence(ucfirst($summary->remark)),
            ];
        }
        return self::table('functions', ['Time', '', 'Function', 'Compiled', 'The rest'], $rows)
            ?? '<p class="quiet">No sample fell in PHP code.</p>';
    }

    public function exits(): string
    {
        $describe = fn (Line $line): array => [
            number_format($line->exitCount()),
            $this->place($line),
            Html::sentence('Because ' . ExitKinds::reason($line->commonestExit())),
        ];
        return self::table('exits', ['Exits', 'Function', 'Why'], array_map($describe, $this->report->hotExits()))
            ?? '<p class="quiet">No line leaves compiled code often.</p>';
    }

    private function place(Line $line): string
    {
        $function = $line->function;
        return '<span title="' . Html::text($function->name) . '">' . Html::text(Words::shortName($function->name))
            . '</span> ' . $this->source->link($function->file, $line->number, basename($function->file));
    }

    /**
     * @param list<string> $headings
     * @param list<list<string>> $rows of HTML
     */
    private static function table(string $class, array $headings, array $rows): ?string
    {
        $row = static fn (array $cells): string => '<tr><td>' . implode('</td><td>', $cells) . "</td></tr>\n";
        return $rows === [] ? null : "<div class=\"scroll\"><table class=\"list $class\">\n<tr><th>"
            . implode('</th><th>', $headings) . "</th></tr>\n" . implode(array_map($row, $rows)) . '</table></div>';
    }
}
