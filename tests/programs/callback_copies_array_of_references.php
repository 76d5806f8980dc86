<?php

// After a foreach by reference, the elements are references with a count of 1.
function prices() { $a = [1, 2]; foreach ($a as &$v) $v *= 10; unset($v); return $a; }
for ($i = 0; $i < 5000; $i++) {
    $a = prices();
    $filter = array_filter($a, function ($e) use (&$a) { $a[0] = 99; return true; });

    $a = prices();
    array_map(function ($e) use (&$a) { $a[0] = 99; }, $map = $a);

    $a = prices();
    array_reduce($reduce = $a, function ($c, $e) use (&$a) { $a[0] = 99; });
}
echo json_encode(compact('filter', 'map', 'reduce')), "\n";
