<?php // Assigning, appending, updating and removing elements, and array literals.
require __DIR__ . '/support/sweep.php';

$popped = [1, 2, 3];
unset($popped[2]);
$arrays = [[], [1, 2], $popped, range(0, 7), ['a' => 1, 5 => 2], [-5 => 1], [PHP_INT_MAX => 1], null];
$keys = [0, 2, 100, -1, 'a', '1', '01'];
sweep('append', function ($a) { $a[] = 'x'; $a[][] = 'y'; return $a; }, [[1]], [...$arrays, false, 1], [1, 2]);
sweep('assign', function ($a, $k) { $r = $a[$k] = 'x'; return [$a, $r]; }, [[1], 0], $arrays, [...$keys, null, 1.5]);
sweep('update', function ($a, $k) { $a[$k] += 2; $a[$k]++; $a[$k] .= 'x'; return $a; }, [[1], 0], $arrays, $keys);
sweep('unset', function ($a, $k) { unset($a[$k]); $a[] = 'x'; return $a; }, [[1], 0], $arrays, $keys);
sweep('nested', function ($a, $k) { $a[$k]['n'][] = 1; $b = $a; unset($a[$k]['n'][0]); return [$a, $b]; }, [[], 0], $arrays, $keys);
sweep('literal', fn ($j, $k) => [$j => "a$j", $k => "b$k", 'next'], [0, 1], [...$keys, PHP_INT_MAX], $keys);
sweep('unpacking literal', fn ($a, $x) => [$x, ...$a, $x, $x, 'k' => $x, $x], [[1], 2], [[], range(1, 9), ['k' => 1]], ['x']);
repeat('into itself', function ($i) { $a = [$i]; $a[] = $a; $a[1][] = $a; $b = $a[1]; $a[1][0] = 'new'; return [$a, $b]; });
repeat('store between reads', function ($i) { $a = [0, $i]; $a[0] = $i; $r = array_reverse($a); $a[0] = 7; $copy = $a; $a[0] = 9; return [$r, $copy, $a]; });
