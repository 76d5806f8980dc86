<?php

declare(strict_types=1);

namespace Tracejit\Cli\Explain;

/** The part of the page that shows the call tree, with each callee below its caller and as wide as its time. */
final class FlameGraph
{
    /** Narrower calls could not be seen, and leaving them out bounds the page's size. */
    private const LEAST_SHARE = 0.004;
    /** A call that gives this much of its time to one callee only passes it on. */
    private const PASSED_ON = 0.95;
    private const LEAST_FOLDED_CALLS = 3;

    public function __construct(private readonly Report $report, private readonly AnnotatedSource $source)
    {
    }

    public function render(): string
    {
        $root = $this->report->profile->calls;
        if ($root->seconds <= 0) {
            return '<p class="quiet">No stacks were sampled. They are with <code>tracejit.profile=full</code>.</p>';
        }
        return '<ul class="legend"><li><i class="warm"></i>mostly compiled</li><li><i class="mixed"></i>partly</li>'
            . '<li><i class="cold"></i>mostly interpreted</li>'
            . '<li><i class="idle"></i>little PHP code of its own</li></ul>'
            . "<div class=\"flames\">{$this->callees($root)}</div>";
    }

    private function callees(Call $caller): string
    {
        $html = '';
        foreach ($this->visibleCallees($caller) as $call) {
            $width = 100 * $call->seconds / max($caller->seconds, $call->seconds);
            $html .= sprintf('<div style="width:%.2F%%">%s</div>', $width, $this->chain($call));
        }
        return $html === '' ? '' : "<div class=\"callees\">$html</div>\n";
    }

    /** Frameworks pass a request through dozens of calls, which would push the work out of sight. */
    private function chain(Call $first): string
    {
        $chain = [$last = $first];
        while (count($callees = $this->visibleCallees($last)) === 1) {
            if ($callees[0]->seconds < self::PASSED_ON * $first->seconds) {
                break;
            }
            $chain[] = $last = $callees[0];
        }
        $between = array_slice($chain, 1, -1);
        if (count($between) < self::LEAST_FOLDED_CALLS) {
            return implode(array_map($this->box(...), $chain)) . $this->callees($last);
        }
        $names = implode('&#10;', array_map(Html::text(...), array_column($between, 'name')));
        return $this->box($first) . "<a class=\"idle\" title=\"$names\">⋯ " . count($between) . ' calls</a>'
            . $this->box($last) . $this->callees($last);
    }

    /** @return list<Call> the dearest first */
    private function visibleCallees(Call $caller): array
    {
        $least = self::LEAST_SHARE * $this->report->profile->calls->seconds;
        $callees = array_filter($caller->callees, static fn (Call $call): bool => $call->seconds >= $least);
        usort($callees, static fn (Call $a, Call $b): int => $b->seconds <=> $a->seconds);
        return $callees;
    }

    private function box(Call $call): string
    {
        $summary = $this->report->summaries[$call->key] ?? null;
        $class = match (true) {
            $summary?->compiledShare === null => 'idle',
            $summary->compiledShare > 2 / 3 => 'warm',
            $summary->compiledShare > 1 / 3 => 'mixed',
            default => 'cold',
        };
        $share = Words::percent($call->seconds / $this->report->profile->calls->seconds);
        $title = Html::text("$call->name, " . Words::path($call->file) . ": $share");
        $target = $summary === null ? null : $this->source->target($call->file, $summary->hottestLine->number);
        $label = str_starts_with($call->name, '{')
            ? basename($call->file) . " $call->name"
            : Words::shortName($call->name);
        return "<a class=\"$class\" title=\"$title\"" . ($target === null ? '' : " href=\"$target\"") . '>'
            . Html::text($label) . '</a>';
    }
}
