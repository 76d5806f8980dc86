<?php // What opcache's optimiser emits: one temporary as both operands, results written straight to variables, no FREE.
require __DIR__ . '/support/sweep.php';

function number(int $i) { return $i % 2 ? $i : $i + 0.5; }
function whole(int $i): int { return $i + 1; }
function numeral(int $i) { return late($i) ? "$i" : $i; }

repeat('doubled result', fn ($i) => [number($i) * 2, whole($i) * 2, 2 * numeral($i), abs($i) * 2, strlen("s$i") * 2]);
repeat('doubled at the limit', fn ($i) => whole(late($i) ? PHP_INT_MAX - $i : $i) * 2);
repeat('results in variables', function (int $i) { $x = 0; $x = whole($x); $y = $x; $x = whole($x + $i); $z = $x++; $b = $x > $y; $s = "a$x"; $x = strlen($s); return [$x, $y, $z, $b, $s]; });
repeat('unused results', function (int $i) { $i + 1; whole($i); $i > 3 && whole($i); (string) $i; [$i]; $i ? 1 : 2; return "a{$i}b{$i}c{$i}d"; });
repeat('assignments that test', function ($i) { $a = ['k' => $i % 2 ? null : 1]; $k = 'k'; $a[$k . ''] ??= "v$i"; $a["n$i"] ??= $i; $u ??= $a; return $u; });
repeat('types change in a loop', function ($i) { $v = 0; $w = null; for ($n = 0; $n < $i % 6; $n++) { [$v, $w] = [$w, $v]; $v = $n % 2 ? "s$v" : $n / 2; } return [$v, $w]; });
repeat('undefined', function ($i) { $v = $i; if (late($i)) unset($v); $v; return $v; });
