<?php

// Beside an empty string, the engine gives the other operand itself. Only debug_zval_dump() can tell.

require __DIR__ . '/support/seeded.php';

function same(string $text): string
{
    return $text;
}

$texts = ['', implode(array_fill(0, 2, '')), 'ab', str_repeat('a', 3)];
$forms = [
    'append' => fn (string $left, string $right) => $left .= $right,
    'variables' => fn (string $left, string $right) => $left . $right,
    'temporary' => fn (string $left, string $right) => same($left) . $right,
    'interpolated' => fn (string $left, string $right) => "$left$right",
    'literal after' => fn (string $left, string $right) => $left . '',
    'literal before' => fn (string $left, string $right) => '' . $right,
    'number' => fn (string $left, string $right) => $left . strlen($right),
];
foreach ($forms as $name => $join) {
    sweep($name, fn (string $left, string $right) => with_count($join($left, $right)), ['a', 'b'], $texts, $texts);
}
