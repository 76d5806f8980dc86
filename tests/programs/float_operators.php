<?php // Arithmetic on floats, on mixed numbers and on null and bools, and casts between them.
require __DIR__ . '/support/sweep.php';

sweep('floats', fn ($a, $b) => [$a + $b, $a - $b, $a * $b, -$a], [1.5, 2.5], FLOATS, FLOATS);
sweep('/', fn ($a, $b) => $a / $b, [1.5, 2.5], FLOATS, FLOATS);
sweep('**', fn ($a, $b) => $a ** $b, [1.5, 2.5], FLOATS, FLOATS);
sweep('int and float', fn ($a, $b) => [$a + $b, $b - $a, $a * $b, $b ** $a], [2, 2.5], INTS, FLOATS);
sweep('whole floats', fn ($a) => [$a % 7, $a & 12, $a << 1], [6.0], FLOATS);
sweep('null and bools', fn ($a, $b) => [$a + $b, $a * $b, $a | $b], [true, null], [null, false, true, 3], [null, false, true, 3, 1.0]);
sweep('(int) float', fn ($a) => (int) $a, [1.5], FLOATS);
sweep('(int) string', fn ($a) => (int) $a, ['12'], [...STRINGS, '1e1000', '-1e30', '.5', '4611686018427387904.5', '-9223372036854775808']);
sweep('(float) string', fn ($a) => (float) $a, ['1.5'], [...STRINGS, '1e1000', '.5', 'INF', '0x1A']);
sweep('from int', fn ($a) => [(float) $a, (string) $a, (int) $a, (bool) $a, (array) $a], [12], INTS);
sweep('from anything', fn ($a) => [(int) $a, (float) $a, (bool) $a], [true], SCALARS);
