<?php

enum Step
{
    case Up;
    case Down;
    case Stay;
}

class Box
{
    public function __construct(public $value)
    {
    }
}

function move($step): int
{
    switch ($step) {
        case Step::Up:
            return 1;
        case Step::Down:
            return -2;
        default:
            return 5;
    }
}

function same($left, $right): bool
{
    return $left == $right;
}

for ($i = $sum = 0; $i < 3000; $i++) {
    $step = Step::cases()[$i % 3];
    $sum += move($step) + same($step, Step::Down);
}
var_dump($sum, move(new Box(1)), same(new Box(1), new Box('1')), same(Step::Up, new Box(1)));

$values = [null, false, true, 0, 1, -1, 10, '', '0', '1', '1.0', ' 1', '1e1', 'a', '9', '10 apples', PHP_INT_MAX];
for ($round = 0; $round < 20; $round++) {
    $table = '';
    foreach ($values as $left) {
        foreach ($values as $right) {
            $table .= ($left == $right ? '=' : '') . ($left < $right ? '<' : '') . ($left >= $right ? '>' : '') . ' ';
        }
        $table .= "\n";
    }
}
echo $table;
