<?php
// Objects and arrays that need no allocation while the loop is on its recorded path, and that then escape, are seen by
// an exit, or let go of something with a destructor.

require __DIR__ . '/support/noisy.php';

final class Point
{
    public function __construct(public float $x, public float $y) {}

    public function plus(Point $other): Point { return new Point($this->x + $other->x, $this->y + $other->y); }
}

final class Pair
{
    public function __construct(public $left, public $right = null) {}
}

function carried(int $count): array
{
    $sum = new Point(0, 0);
    $previous = $kept = null;
    for ($i = 0; $i < $count; $i++) {
        $step = $i % 3 ? new Point(1, $i) : new Point(-1, 0.5);
        $sum = $sum->plus($step);
        if ($i === $count - 5) $kept = $sum;
        if ($i === $count - 3) $sum->x = $kept === $sum ? 0 : $sum->x / 2;
    }
    for ($i = 0; $i < $count; $i++) {
        $previous = $sum;
        $sum = new Point($previous->y, $previous->x + 1);
    }
    return [$sum, $previous, $kept];
}

function changed_in_place(int $count): Point
{
    $total = new Point(0, 0);
    $alias = $total;
    for ($i = 0; $i < $count; $i++) {
        for ($j = 0; $j < 3; $j++) $alias->x += $j;
        $total->y += $i === $count - 2 ? '1.5' : 1;
    }
    return $total;
}

function holders(int $count): void
{
    $supply = [];
    for ($i = 0; $i < $count; $i++) {
        $supply[] = $i < $count - 6 ? new stdClass : new Noisy("n$i", $i === $count - 2);
    }
    while ($supply) {
        try {
            $outer = new Pair(new Pair(array_shift($supply), 'text' . count($supply)), [array_shift($supply), 1]);
            if (count($supply) === 2) echo get_class($outer->left->left), "\n";
            $outer = null;
        } catch (LogicException $e) {
            echo $e->getMessage(), "\n";
        }
    }
}

function cycles(int $count): int
{
    gc_collect_cycles();
    for ($i = 0; $i < $count; $i++) {
        $one = new Pair($i);
        $other = new Pair($one);
        if ($i % 2) $one->right = $other;
    }
    unset($one, $other);
    return gc_collect_cycles();
}

function divide(int $a, int $b): array { return [intdiv($a, $b), $a % $b]; }

function arrays(int $count): array
{
    [$sum, $last] = [0, null];
    for ($i = 1; $i < $count; $i++) {
        [$whole, $rest] = divide($i, 7);
        $row = ['whole' => $whole, 'rest' => $rest, 'label' => "r$rest", 'Ez' => 1, 'FY' => 2, 'pair' => [$i, 0.5]];
        $row['rest'] += $i > $count - 4 ? 0.5 : 1;
        $sum += $row['whole'] + $row['rest'] + $row['Ez'] + $row['pair'][1] + ($row['none'] ?? 0) + count($row);
        if ($i === $count - 2) $last = $row + ['more' => array_keys($row)];
    }
    return [$sum, $last];
}

function deep(int $depth): float
{
    if ($depth === 0) return strlen(implode(array_column(debug_backtrace(), 'function')));
    $here = new Point($depth, 1);
    try {
        $below = deep($depth - 1);
        if ($depth === 3 && $GLOBALS['round'] === 399) throw new RuntimeException('late');
    } finally {
        $here->y += 1;
    }
    return $here->x * $here->y + $below;
}

function across_calls(int $depth): float
{
    $here = new Point($depth, 2);
    $below = $depth === 0 ? deep(4) : across_calls($depth - 1);
    return $here->x * $here->y + $below;
}

for ($round = 0; $round < 3; $round++) {
    echo json_encode([carried(900), changed_in_place(900), cycles(900), arrays(900)]), "\n";
    holders(1200);
}
for ($round = $sum = 0; $round < 400; $round++) {
    try {
        $sum += across_calls(3);
    } catch (RuntimeException $e) {
        echo $sum, ' ', $e->getMessage(), "\n";
    }
}
