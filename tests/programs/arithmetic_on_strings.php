<?php

// Strings that spell numbers, as a database gives them.

require __DIR__ . '/support/sweep.php';

$numbers = [...STRINGS, '-9223372036854775808', '9223372036854775807', '1e400', '.5', '2.0', '+3', '1e', '64', 3, 0.5, null];
$operations = [
    'sum' => fn ($a, $b) => $a + $b,
    'product' => fn ($a, $b) => $a * $b - $b,
    'quotient' => fn ($a, $b) => $a / $b,
    'remainder' => fn ($a, $b) => $a % $b,
    'power' => fn ($a, $b) => $a ** 2 . ' ' . 2.0 ** $b,
    'shift' => fn ($a, $b) => $a << $b,
    'bits' => fn ($a, $b) => [$a | 1, $a & $b],
    'in place' => function ($a, $b) {
        $sums = [$a . ''];
        $sums[0] += $b;
        $a -= $b;
        return [$a, $sums];
    },
];
foreach ([['12', '5'], ['1.5', '2'], [7, '2']] as $usual) {
    foreach ($operations as $name => $operation) {
        // Each scope has a profile of its own.
        $scope = eval('return new class {};');
        sweep($name, $operation->bindTo(null, $scope), str_contains('remainder shift bits', $name) ? ['12', 5] : $usual, $numbers, $numbers);
    }
}
