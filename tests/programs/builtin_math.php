<?php // The math rows of the built-in table, on ints and floats at their limits.
require __DIR__ . '/support/sweep.php';

sweep('abs int', fn ($a) => abs($a), [-1], INTS);
sweep('of an int', fn ($a) => [floor($a), ceil($a), sqrt($a), round($a), floatval($a), intval($a), dechex($a), is_nan($a), log($a)], [4], INTS);
sweep('of a float', fn ($a) => [abs($a), floor($a), ceil($a), sqrt($a), round($a), is_nan($a), is_finite($a), is_infinite($a)], [1.5], [...FLOATS, -0.5]);
sweep('transcendental', fn ($a) => [sin($a), cos($a), tan($a), atan($a), exp($a), log($a), log10($a)], [1.5], FLOATS);
sweep('of two floats', fn ($a, $b) => [fmod($a, $b), atan2($a, $b), hypot($a, $b), pow($a, $b)], [1.5, 2.5], FLOATS, FLOATS);
sweep('round', fn ($a, $places) => round($a, $places), [1.55, 1], [1.955, -2.5, 1e300, NAN, 15, PHP_INT_MAX], [0, 2, -1, 400, PHP_INT_MAX, PHP_INT_MIN]);
sweep('intdiv', fn ($a, $b) => intdiv($a, $b), [7, 2], INTS, INTS);
sweep('pow', fn ($a) => [pow($a, 2), pow(2, $a)], [3], INTS);
sweep('int extremes', fn ($a, $b) => [min($a, $b), max($a, $b), min($a, 1, $b), max(0, $a, $b, 5)], [1, 2], INTS, [0, PHP_INT_MIN, 1.0]);
sweep('float extremes', fn ($a, $b) => [min($a, $b), max($a, $b), min($a, 1.0, $b), max($a, $b, 0.0)], [1.5, 2.5], FLOATS, FLOATS);
mt_srand(1);
sweep('mt_rand', fn ($low, $high) => mt_rand($low, $high), [1, 6], [0, 5, PHP_INT_MIN], [0, 5, PHP_INT_MAX]);
