<?php // Concatenation, interpolation and appending in place leave every other holder of a string alone.
require __DIR__ . '/support/sweep.php';

class Buffer { public $text = ''; public static $shared = ''; public array $lines = ['']; }
function suffixed(string $s): string { $s .= '!'; return $s; }

sweep('concat', fn ($a, $b) => [$a . $b, $a . $b . $a, "<$a|$b>", "$a$b$a$b$a"], ['x', 'y'], STRINGS, ['', 'z', 7, 1.5, null]);
sweep('ints', fn ($a, $b) => [$a . $b, "$a,$b,$a", 'n' . $a], [10, 20], INTS, [0, -1]);
sweep('offsets', fn ($s, $n) => $s[$n], ['abc', 1], ['', 'abc'], [0, 2, 3, -1, -3, -4, PHP_INT_MIN, '1']);
sweep('quiet offsets', fn ($s, $n) => [isset($s[$n]), $s[$n] ?? '-', empty($s[$n])], ['abc', -1], ['', 'a0c'], [0, 1, 3, -1, -3, -4, PHP_INT_MIN, '1', 'x']);
repeat('variable', function ($i) { $a = "s$i"; $b = $a; $a .= 'x'; $c = $a; $a .= $a; $b .= $i; return [$a, $b, $c, suffixed($c), $c]; });
repeat('property', function ($i) { $o = new Buffer; $o->text = "s$i"; $old = $o->text; $o->text .= 'x'; $o->text .= $o->text; return [$old, $o->text]; });
repeat('static', function ($i) { Buffer::$shared = "s$i"; return Buffer::$shared . (Buffer::$shared .= 'x') . (Buffer::$shared = "t$i"); });
repeat('element', function ($i) { $o = new Buffer; $o->lines[0] = "s$i"; $line = $o->lines[0]; $lines = $o->lines; $o->lines[0] .= 'x'; $lines[0] .= 'y'; return [$line, $lines, $o->lines]; });
repeat('reference', function ($i) { $a = "s$i"; $r = &$a; $copy = $r; $r .= 'x'; $a .= $r; return [$a, $copy]; });
repeat('used as a key', function ($i) { $k = "k$i"; $seen = isset([$i => 1, 'z' => 2][$k]); $k .= 'x'; return [$seen, ["k{$i}x" => 1][$k]]; });
repeat('offset write', function ($i) { $a = "s$i"; $b = $a; $first = $a[0]; $a[0] = 'S'; return [$first, $a[0], $a === $b, $b]; });
repeat('throws inside a rope', fn ($i) => "a{$i}b{$i}c" . "d{$i}e" . (fn ($o) => "x{$i}y{$i}z$o")(late($i) ? new Buffer : 'o'));
