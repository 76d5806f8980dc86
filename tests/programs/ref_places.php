<?php // References to variables, elements, properties, globals and statics, beside copies of what they held.
require __DIR__ . '/support/sweep.php';

class Box { public $any = 0; public int $int = 0; public ?array $list = null; public static $shared = []; }
function push(&$list, $value) { $list[] = $value; }
function replace(&$place, $value) { $old = $place; $place = $value; return $old; }
function &pick(array &$a) { return $a[0]; }
function widen(float &$x) { return $x; }
function counter() { static $n = 0, $seen = []; $old = $seen; $seen[$n++ % 3] = $n; return $old; }
function bump(string $copy) { global $text; $text .= 'x'; $GLOBALS['count']++; return $copy; }

repeat('variable', function ($i) { $a = ["a$i"]; $copy = $a; $part = $a[0]; push($a, $i); push($fresh, $a); return [$a, $copy, $part, $fresh]; });
repeat('element', function ($i) { $a = ["a$i"]; $copy = $a; return [$a[0], replace($a[0], 1), replace($a['new'], 2), $a, $copy]; });
repeat('property', function ($i) { $o = new Box; $o->any = "a$i"; Box::$shared = []; push($o->list, 1); push(Box::$shared, $i); return [$o->any, replace($o->any, 1), $o->list, Box::$shared]; });
repeat('typed', function ($i) { $o = new Box; $free = 0; if (late($i)) $r = &$o->int; else $r = &$free; $r = $i % 2 ? "$i" : $i; $r .= $i % 3 ? '1' : 'x'; return $r; });
repeat('returned', function ($i) { $a = [$i]; $r = &pick($a); $copy = pick($a); $r++; return [$a, $copy]; });
repeat('converted', function ($i) { $x = late($i) ? $i : 1.5; return [widen($x), $x]; });
repeat('static', fn ($i) => counter());
$text = 'start';
$count = 0;
for ($i = 0; $i < 700; $i++) { $before = $text; $count += strlen(bump($text)) - strlen($before); if ($i % 50 === 0) $text = "t$i"; }
echo $text, $count, "\n";
