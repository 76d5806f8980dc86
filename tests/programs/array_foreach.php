<?php // foreach by value over lists, hashes and holes, while its source and its variables change.
require __DIR__ . '/support/sweep.php';

class Bag { public array $items = []; }
function first_key(array $a) { foreach ($a as $k => $v) return $k; }

$holey = ['a' => 1, 'b' => 2, 7 => 3, 'c' => 4];
unset($holey['a'], $holey['c']);
$referent = 5;
$arrays = [[], [1, 'x', 2.5], array_filter([0, 1, 0, 2, 0]), $holey, [&$referent], new ArrayObject([1]), null];
sweep('list', function ($a) { $out = []; foreach ($a as $k => $v) $out[] = [$k, $v]; return $out; }, [[1, 2]], $arrays, [1, 2]);
sweep('hash', function ($a) { $out = []; foreach ($a as $k => $v) $out[] = [$k, $v]; return $out; }, [['a' => 1]], $arrays, [1, 2]);
repeat('over itself', function ($i) { $a = ["a$i", "b$i"]; $out = ''; foreach ($a as $a) $out .= $a; return [$out, $a]; });
repeat('pairs', function ($i) { $out = ''; foreach ([[$i, "a$i"], [1, 'b']] as [$n, $s]) $out .= "$n$s"; return $out; });
repeat('key outlives its array', function ($i) { $a = ["k$i" => 1]; $k = first_key($a); unset($a[$k]); return [$k, first_key(["t$i" => 1]), $a]; });
repeat('property changes', function ($i) {
    $bag = new Bag;
    $bag->items = ["a$i" => "x$i", "b$i" => "y$i"];
    foreach ($bag->items as $k => $v) { unset($bag->items[$k]); $bag->items["$k+"] = $v; }
    return [$k, $v, $bag->items];
});
repeat('nested exits', function ($i) { foreach (range(0, 2) as $a) foreach (["x$i", "y$i"] as $b) { if ($a === $i % 3) continue 2; if ($a === $i % 4) break 2; } return [$a, $b]; });
