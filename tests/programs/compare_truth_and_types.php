<?php // Truth, identity, type checks and the short-circuit operators on values of every type.
require __DIR__ . '/support/sweep.php';

$values = [...SCALARS, '00', [], [0], new stdClass, STDIN];
sweep('truth', fn ($a) => [!$a, (bool) $a, $a ? 1 : 2, empty($a), isset($a)], ['x'], $values, [1, 2]);
sweep('?: and ??', fn ($a) => [$a ?: 'else', $a ?? 'null', $missing ?? $a], [1], $values, [1, 2]);
sweep('identity', fn ($a, $b) => $a === $b, [null, false], $values, $values);
sweep('beside a bool', fn ($a, $b) => $a == $b, [1, true], $values, [true, false]);
sweep('beside null', fn ($a, $b) => $a == $b, [1, null], $values, [null]);
sweep('constants', fn ($a) => [$a === null, $a !== false, $a === 0, $a === 1.5, $a === '', $a === []], [1], $values);
sweep('empty array', fn ($a) => [$a == [], $a != [], [] === $a], [[1]], [[], [0], array_slice([1], 1)]);
sweep('logic', fn ($a, $b, $c) => [$a && $b || $c, ($a || $b) && !$c, !($a && $b) && ($b || $c), $a xor $b, ($a && $b) ?: ($c || $a), $a && true, $a && $a && $b],
    [1, 0, 1], [0, 1], [0, 1], [0, 1]);
sweep('branches', function ($a) {
    if (is_int($a)) return $a + 1;
    if (is_string($a)) return "$a!";
    if (is_float($a) || is_bool($a)) return $a;
    return is_array($a) ? count($a) : [is_null($a), is_object($a), is_resource($a), is_scalar($a)];
}, [1], $values, [1, 2]);
