<?php // Arithmetic and bit operators on ints, at the values where they overflow, throw or change type.
require __DIR__ . '/support/sweep.php';

sweep('+', fn ($a, $b) => $a + $b, [5, 3], INTS, INTS);
sweep('-', fn ($a, $b) => $a - $b, [5, 3], INTS, INTS);
sweep('*', fn ($a, $b) => $a * $b, [5, 3], INTS, INTS);
sweep('exact /', fn ($a, $b) => $a / $b, [6, 3], INTS, INTS);
sweep('inexact /', fn ($a, $b) => $a / $b, [5, 3], INTS, INTS);
sweep('%', fn ($a, $b) => $a % $b, [5, 3], INTS, INTS);
sweep('shifts', fn ($a, $b) => [$a << $b, $a >> $b], [5, 3], INTS, INTS);
sweep('wide shifts', fn ($a, $b) => [$a << $b, $a >> $b], [5, 70], INTS, INTS);
sweep('bits', fn ($a, $b) => [$a & $b, $a | $b, $a ^ $b, ~$a], [5, 3], INTS, INTS);
sweep('overflowing', fn ($a, $b) => [$a + $b, -$a - $b, $a * $b], [PHP_INT_MAX, 3], INTS, INTS);
sweep('powers', fn ($a) => [$a ** 2, 2 ** $a], [5], INTS);
sweep('constant divisors', fn ($a) => [$a % 8, $a % 7, $a % -3, $a / 4, intdiv($a, 8), intdiv($a, -7)], [16], INTS);
sweep('steps', function ($a) { $b = $a; return [$a++, ++$a, $b--, --$b]; }, [5], [...INTS, 1.5, null]);
