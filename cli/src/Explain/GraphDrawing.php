<?php

declare(strict_types=1);

namespace Tracejit\Cli\Explain;

/**
 * A region's control flow as SVG. The blocks are one column, in the IR's order. An edge that skips blocks runs down a
 * lane on the right, and a loop's way back runs up one on the left, so no edge crosses a block.
 */
final class GraphDrawing
{
    private const WIDTH = 132;
    private const HEIGHT = 24;
    private const ROW = 38;
    private const LANE = 9;
    private const MARGIN = 12;

    /** @var array<int, int> by block id */
    private readonly array $rows;

    /**
     * @param list<Block> $blocks
     * @param string $id starts the ids of the region's elements
     */
    public function __construct(private readonly array $blocks, private readonly string $id)
    {
        $this->rows = array_flip(array_column($blocks, 'id'));
    }

    public function render(): string
    {
        $steps = $skips = $returns = [];
        foreach ($this->blocks as $from => $block) {
            foreach (array_intersect_key($this->rows, array_flip($block->successors)) as $to) {
                if ($to === $from + 1) {
                    $steps[] = $from;
                } elseif ($to > $from) {
                    $skips[] = [$from, $to];
                } else {
                    $returns[] = [$from, $to];
                }
            }
        }
        [$skipLanes, $returnLanes] = [self::lanes($skips), self::lanes($returns)];
        $left = self::MARGIN + self::LANE * max([0, ...$returnLanes]) + self::LANE;
        $width = $left + self::WIDTH + self::LANE * max([0, ...$skipLanes]) + self::LANE + self::MARGIN;
        $svg = '';
        foreach ($steps as $from) {
            $bottom = self::top($from) + self::HEIGHT;
            $svg .= $this->arrow('', sprintf('M%d %dV%d', $left + self::WIDTH / 2, $bottom, self::top($from + 1)));
        }
        foreach ($skips as $edge => [$from, $to]) {
            $svg .= $this->detour('', $from, $to, $left + self::WIDTH, self::LANE * ($skipLanes[$edge] + 1));
        }
        foreach ($returns as $edge => [$from, $to]) {
            $svg .= $this->detour('back', $from, $to, $left, -self::LANE * ($returnLanes[$edge] + 1));
        }
        $height = self::top(count($this->blocks));
        return <<<HTML
            <svg width="$width" height="$height" role="img" aria-label="control flow">
            <marker id="$this->id-tip" refX="6" refY="3" markerWidth="6" markerHeight="6" markerUnits="userSpaceOnUse"
            orient="auto"><path d="M0 0L6 3L0 6Z"/></marker>$svg{$this->boxes($left)}</svg>
            HTML;
    }

    private static function top(int $row): int
    {
        return self::MARGIN + $row * self::ROW;
    }

    /**
     * The shortest edges get the nearest lanes. Edges to one block share theirs.
     *
     * @param list<array{int, int}> $edges
     * @return array<int, int> a lane from 1 up for each
     */
    private static function lanes(array $edges): array
    {
        uasort($edges, static fn (array $a, array $b): int => abs($a[0] - $a[1]) <=> abs($b[0] - $b[1]));
        $lanes = $taken = [];
        foreach ($edges as $edge => [$from, $to]) {
            $rows = array_fill(min($from, $to), max(abs($to - $from), 1), $to);
            $lane = 1;
            while (array_diff(array_intersect_key($taken[$lane] ?? [], $rows), [$to]) !== []) {
                $lane++;
            }
            $taken[$lane] = $rows + ($taken[$lane] ?? []);
            $lanes[$edge] = $lane;
        }
        return $lanes;
    }

    private function detour(string $class, int $from, int $to, int $side, int $distance): string
    {
        [$start, $end] = [self::top($from) + self::HEIGHT - 7, self::top($to) + 7];
        return $this->arrow($class, "M$side {$start}h{$distance}V{$end}H$side");
    }

    private function arrow(string $class, string $path): string
    {
        return "<path class=\"edge $class\" d=\"$path\" marker-end=\"url(#$this->id-tip)\"/>";
    }

    private function boxes(int $left): string
    {
        $seconds = array_column($this->blocks, 'seconds');
        $svg = '';
        foreach ($this->blocks as $row => $block) {
            $top = self::top($row);
            $box = sprintf('x="%d" y="%d" width="%d" height="%d" rx="4"', $left, $top, self::WIDTH, self::HEIGHT);
            $terminator = array_slice($block->instructions, -1)[0]['text'] ?? '';
            $ending = $block->successors === [] ? strtok($terminator, ' ') : '';
            $svg .= sprintf(
                '<a href="#%s-b%d"><rect class="block%s" %s/><rect class="heat" %s fill-opacity="%.2F"/>'
                . '<text x="%d" y="%d">%s</text><text x="%d" y="%d" text-anchor="end">%s</text></a>',
                $this->id,
                $block->id,
                $block->isCold ? ' cold' : '',
                $box,
                $box,
                $block->seconds > 0 ? 0.1 + 0.6 * $block->seconds / max($seconds) : 0,
                $left + 7,
                $top + 16,
                Html::text("b$block->id $ending"),
                $left + self::WIDTH - 7,
                $top + 16,
                $block->seconds > 0 ? Words::percent($block->seconds / array_sum($seconds)) : '',
            );
        }
        return $svg;
    }
}
