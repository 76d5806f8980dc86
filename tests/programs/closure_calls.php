<?php // Closures capture, rebind and wrap other functions, and may lose their last owner while they run.
require __DIR__ . '/support/sweep.php';

class One { private $v = 'one'; static function name() { return static::class; } function get() { return $this->v; } function reader() { return fn () => [$this->v, static::class]; } }
class Two extends One { private $v = 'two'; }
function tally() { static $n = 0; return ++$n; }

$read = function () { return isset($this) ? $this->v : 'unbound'; };
$kinds = [$read, $read->bindTo(new One, One::class), $read->bindTo(new Two, Two::class), $read->bindTo(new Two, One::class), $read->bindTo(new One),
    (new Two)->get(...), Two::name(...), One::name(...), tally(...), pi(...), 'tally', [new One, 'get'], function () { yield; }];
sweep('kinds', fn ($f) => $f(), [$kinds[1]], $kinds, [1, 2, 3]);
repeat('call()', fn ($i) => $read->call($i % 2 ? new One : new Two));
repeat('made in a method', fn ($i) => (late($i) ? new Two : new One)->reader()());
repeat('by value', function ($i) { $a = [$i]; $s = "s$i"; $f = function () use ($a, $s) { $a[] = 1; $s .= 'x'; return [$a, $s]; }; $a[] = 2; return [$f(), $f(), $a]; });
repeat('by reference', function ($i) { $s = "s$i"; $copy = $s; $f = function () use (&$s, &$fresh) { $fresh++; return $s .= 'x'; }; return [$f(), $f(), $s, $copy, $fresh]; });
repeat('own statics', function ($i) { $f = function () { static $n = 0; return ++$n; }; $f(); $g = clone $f; return [$f(), $g(), $g()]; });
repeat('capture outlives closure', fn ($i) => (function ($s) { return fn () => $s; })("s$i")());
repeat('drops itself', function ($i) { $s = "s$i"; $f = function () use (&$f, $s) { $f = null; return $s; }; unset($s); return $f(); });
repeat('undefined capture', function ($i) { if (!late($i)) $v = $i; return (fn () => $v)(); });
repeat('callbacks', function ($i) { $a = [3, $i % 5, 1]; usort($a, fn ($x, $y) => $x <=> $y); array_walk($a, function (&$v, $k) { $v .= $k; }); return array_map(fn ($v) => "<$v>", $a); });
