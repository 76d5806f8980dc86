<?php

// In a namespace, and for a method, only the run tells which arguments go by reference.

namespace App;

class Stack
{
    public static array $shared = [];
    public array $items = [];
    public ?int $limit = null;
    public $loose = ['rows' => [[1, 2]]];

    public function __construct(public readonly array $fixed = [1])
    {
    }

    public function add($first, &$target, $second)
    {
        return $target += $first + $second;
    }

    public function work(int $i): int
    {
        array_push($this->items, $i);
        $this->items[] = $i + 1;
        array_push(self::$shared, $i);
        $this->loose['rows'][0][] = $i;
        $this->add($this->loose['rows'][0][0], $this->limit, $this->items[0]);
        $this->add(1, $this->loose['new'][$i % 3], 2);
        return array_pop($this->items) + end(self::$shared) + array_pop($this->loose['rows'][0]) + $this->limit;
    }
}

class Redeclared extends Stack
{
    public array $items = [7];
}

function attempt(callable $work): void
{
    try {
        $work();
    } catch (\Error $error) {
        echo $error->getMessage(), "\n";
    }
}

function store($value, &$target): void
{
    $target = $value;
}

$sum = 0;
$stack = new Stack();
for ($i = 0; $i < 3000; $i++) {
    if ($i % 5 === 0) {
        $stack = $i % 2 ? new Stack() : new Redeclared();
    }
    $stack->items[] = 1;
    $sum += $stack->work($i);
    $copy = clone $stack;
    $copy->loose['rows'][0][0]++;
    $sum += $stack->loose['rows'][0][0] + count($copy->items);
    if ($i > 2996) {
        attempt(fn () => store('text', $stack->items));
        attempt(fn () => store('text', Stack::$shared));
        attempt(fn () => array_pop($stack->fixed));
    }
}
echo $sum, "\n";
var_dump($stack);

// A copy made between two arguments must keep the first one's reference.
function both(&$first, $copy)
{
    $first++;
    return $copy[0];
}
$list = [0, 1];
for ($i = $sum = 0; $i < 3000; $i++) {
    $sum += both($list[0], array_values([...$list, $i]));
}
echo $sum, "\n";

// Places that are references only some of the time.
function fill(int $n): array
{
    $counts = [];
    $total = 0;
    $cells = [0, [0], 'a'];
    for ($i = 0; $i < $n; $i++) {
        $counts[$i] = [$i];
        $counts[$i >> 1][0]++;
        $total += $i;
        $cells[0]++;
        $cells[1][] = $total;
        $cells[2] .= $i;
        if ($i === 3) {
            ksort($counts);
            [$alias, $one, $two, $three] = [&$total, &$cells[0], &$cells[1], &$cells[2]];
        }
    }
    unset($counts[1]);
    return [$counts, $total, $cells];
}
for ($i = 0; $i < 1500; $i++) {
    $filled = fill($i % 12);
    $sum = crc32($sum . json_encode($filled));
}
echo $sum, "\n";

function overwrite(array &$cells, $value): void
{
    $cells[0] = $value;
}
for ($i = 0; $i < 3000; $i++) {
    $cells = [1];
    $other = 1;
    if ($i % 2) {
        $cells[0] = &$other;
    }
    if ($i === 2999) {
        $cells[0] = &$stack->limit;
    }
    attempt(function () use (&$cells, $i) {
        overwrite($cells, "text $i");
    });
    $sum += strlen($other);
}
echo $sum, "\n";
