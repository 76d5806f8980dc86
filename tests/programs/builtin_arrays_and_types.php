<?php // The rows of the built-in table for arrays, objects and type tests.
require __DIR__ . '/support/sweep.php';

$referent = 1;
$arrays = [[], [1, 'a', null], array_filter([0, 1, 2]), ['a' => 1, 5 => '1'], [&$referent]];
$values = [...SCALARS, [], new ArrayObject, new stdClass];
sweep('shape', fn ($a) => [count($a), sizeof($a), array_is_list($a), array_key_first($a), array_key_last($a)], [[1]], [...$arrays, new ArrayObject, null]);
sweep('copies', fn ($a) => [array_keys($a), array_values($a), array_reverse($a), array_reverse($a, true)], [[1]], [...$arrays]);
sweep('large', fn ($a) => count(array_keys($a)), [[1]], [range(1, 4096), range(0, 4096)]);
sweep('array_slice', fn ($a, $from, $length) => [array_slice($a, $from), array_slice($a, $from, $length, true)], [[1, 2], 1, 1], $arrays, [0, 1, 9, -1, PHP_INT_MIN], [0, 1, -1, PHP_INT_MAX, null]);
sweep('in_array', fn ($v, $a) => [in_array($v, $a, true), in_array($v, $a)], [1, [1]], SCALARS, $arrays);
sweep('key_exists', fn ($k, $a) => key_exists($k, $a), ['a', ['a' => 1]], [0, 2, 5, '5', 'a', '', null], $arrays);
sweep('type tests', fn ($v) => [is_iterable($v), is_countable($v), is_integer($v), is_long($v), is_double($v), is_scalar($v)], [1], $values, [1, 2]);
sweep('objects', fn ($o) => [get_class($o), spl_object_id($o) === spl_object_id($o), spl_object_hash($o) === sprintf('%016x%016x', spl_object_id($o), 0)], [new stdClass], [new ArrayObject, fn () => 1, null]);
repeat('argument is left alone', function ($i) { $a = [$i, "s$i"]; $same = array_values($a); $same[] = 1; $whole = array_slice($a, 0); $a[0] = 0; return [$a, $same, $whole]; });
