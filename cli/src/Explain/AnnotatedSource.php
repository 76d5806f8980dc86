<?php

declare(strict_types=1);

namespace Tracejit\Cli\Explain;

/** The part of the page that shows the hot files, with each line's time and causes. */
final class AnnotatedSource
{
    private const MOST_FILES = 30;
    private const LEAST_SHARE_OF_FILE = 0.005;
    /** Of a longer file, only the lines around those that matter are shown. */
    private const WHOLE_FILE_LINES = 120;
    private const LEAST_SHARE_OF_LINE = 0.001;
    private const CONTEXT_LINES = 4;

    /** @var array<string, array<int, array<string, float>>> by file, the hottest first; then by line and group */
    private array $time = [];
    /** @var array<string, array<int, array<int, Finding>>> by file, line and rank */
    private array $findings = [];
    /** @var array<string, array<int, true>> by file, the lines to which the tables link */
    private array $listed = [];
    /** @var array<string, array<int, string>> the text of the lines that are shown */
    private array $shown = [];

    public function __construct(private readonly Report $report)
    {
        foreach ($report->profile->lines() as $line) {
            foreach (Report::breakdownOf($line) as $group => $seconds) {
                $this->time[$line->function->file][$line->number][$group] ??= 0.0;
                $this->time[$line->function->file][$line->number][$group] += $seconds;
            }
        }
        uasort($this->time, static fn (array $a, array $b): int => self::sum($b) <=> self::sum($a));
        foreach ($report->findings as $index => $finding) {
            $this->findings[$finding->line->function->file][$finding->line->number][$index + 1] = $finding;
        }
        foreach ([...array_column($report->dearestFunctions(), 'hottestLine'), ...$report->hotExits()] as $line) {
            $this->listed[$line->function->file][$line->number] = true;
        }
        foreach ($this->time as $file => $lines) {
            $isHot = $report->profile->share(self::sum($lines)) >= self::LEAST_SHARE_OF_FILE;
            $isNamed = isset($this->findings[$file]) || isset($this->listed[$file]);
            if (($isHot && count($this->shown) < self::MOST_FILES) || $isNamed) {
                $this->shown[$file] = $this->select((string) $file);
            }
        }
    }

    /** "name:line", as a link if the line is shown. */
    public function link(string $file, int $line, string $name): string
    {
        $text = Html::text("$name:$line");
        $target = $this->target($file, $line);
        return $target === null ? $text : "<a href=\"$target\">$text</a>";
    }

    /** What a link to the line points at. It is null if the line is not shown. */
    public function target(string $file, int $line): ?string
    {
        return isset($this->shown[$file][$line]) ? '#' . Html::anchor($file, $line) : null;
    }

    public function render(): string
    {
        $hottestLine = max([0.0, ...array_map('array_sum', array_merge(...array_values($this->time)))]);
        $html = '';
        foreach ($this->shown as $file => $lines) {
            // Not every browser opens a closed file for a link into it.
            $open = $html === '' || isset($this->findings[$file]) || isset($this->listed[$file]) ? ' open' : '';
            $name = Html::text(Words::path((string) $file));
            $share = Words::percent($this->report->profile->share(self::sum($this->time[$file])));
            $body = $lines === []
                ? '<p class="quiet">Its source is not at hand.</p>'
                : $this->table((string) $file, $hottestLine);
            $html .= "<details$open><summary><b>$name</b><span class=\"cost\">$share</span></summary>$body</details>\n";
        }
        return $html ?: '<p class="quiet">No sample fell in PHP code.</p>';
    }

    /** @param array<int, array<string, float>> $lines */
    private static function sum(array $lines): float
    {
        return array_sum(array_map('array_sum', $lines));
    }

    /** @return array<int, string> */
    private function select(string $file): array
    {
        $lines = $this->report->sources->lines($file);
        $matters = fn (array $groups): bool
            => $this->report->profile->share(array_sum($groups)) >= self::LEAST_SHARE_OF_LINE;
        $wanted = [];
        $named = ($this->findings[$file] ?? []) + ($this->listed[$file] ?? []);
        foreach (array_keys(array_filter($this->time[$file], $matters) + $named) as $number) {
            $wanted += array_fill($number - self::CONTEXT_LINES, 2 * self::CONTEXT_LINES + 1, true);
        }
        return count($lines) <= self::WHOLE_FILE_LINES ? $lines : array_intersect_key($lines, $wanted);
    }

    private function table(string $file, float $fullSeconds): string
    {
        $rows = '';
        $previous = 0;
        foreach ($this->shown[$file] as $number => $text) {
            $rows .= $number === $previous + 1 ? '' : '<tr class="gap"><td colspan="3"></td><td>⋯</td></tr>';
            $previous = $number;
            $groups = $this->time[$file][$number] ?? [];
            $share = $this->report->profile->share(array_sum($groups));
            $findings = $this->findings[$file][$number] ?? [];
            $rows .= sprintf(
                "<tr id=\"%s\"%s><td>%s</td><td>%s</td><td>%d</td><td>%s</td></tr>\n",
                Html::anchor($file, $number),
                $findings === [] ? '' : ' class="faulty"',
                $share >= self::LEAST_SHARE_OF_LINE ? Words::percent($share) : '',
                $groups === [] ? '' : Html::bar($groups, $fullSeconds),
                $number,
                Html::text($text),
            );
            foreach ($findings as $rank => $finding) {
                $cause = Html::sentence($finding->cause);
                $rows .= "<tr class=\"faulty why\"><td colspan=\"3\"><span class=\"rank\">$rank</span></td>"
                    . "<td>$cause</td></tr>\n";
            }
        }
        return "<div class=\"scroll\"><table class=\"source\">\n$rows</table></div>";
    }
}
