<?php // Missing, default, extra, variadic, named and unpacked arguments, to inlined and to native callees.
require __DIR__ . '/support/sweep.php';

const LIMIT = 7;
class Options { public int $n = 1; }
function defaults($a, $b = 'b', float $c = LIMIT, $d = [LIMIT], $e = new Options) { return [$a, $b, $c, $d, $e->n++, func_num_args()]; }
function small($a, $b = LIMIT) { return $a + $b; }
function extra($a) { $local = "l$a"; $a = 0; return [$local, func_get_args()]; }
function rest($a, int ...$rest) { return [$a, $rest]; }
function bump_all(&...$places) { foreach ($places as &$place) $place++; }
function trace($a) { $a .= '!'; return array_map(fn ($frame) => [$frame['function'], $frame['line'], $frame['args']], debug_backtrace(0, 1)); }
function depth(int $n, string $s) { return $n === 0 ? $s : depth($n - 1, $s . $n); }

repeat('defaults', fn ($i) => [defaults($i), defaults($i, "b$i", $i), small($i), small($i, 1)]);
repeat('too few', fn ($i) => late($i) ? small() : small($i));
repeat('extra', fn ($i) => [extra($i, "x$i", [$i], 4, 5, 6), small($i, 2, "x$i")]);
repeat('variadic', fn ($i) => [rest($i), rest($i, 1, late($i) ? ($i % 2 ? '2' : 'x') : 2)]);
repeat('variadic references', function ($i) { $a = [$i]; bump_all($i, $a[0]); return [$i, $a]; });
repeat('named', fn ($i) => [defaults($i, c: 2), small(b: $i, a: 1), rest($i, k: 3)]);
repeat('unpacked', fn ($i) => [small(...[$i, small($i)]), rest(small($i), ...range(0, $i % 3))]);
repeat('changed while pending', function ($i) { $s = "s$i"; $a = [$s]; return extra($s, $a, $s .= 'x', $a[] = 1, $s = $a = null); });
repeat('throws while pending', fn ($i) => extra("s$i", extra("t$i", 1 % (late($i) ? 0 : 1))));
repeat('backtrace', fn ($i) => trace("s$i"));
repeat('recursion', fn ($i) => depth($i % 7, ''));
