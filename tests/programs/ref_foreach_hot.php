<?php // A hot foreach by reference, whose temporary holds a reference rather than an array.
require __DIR__ . '/support/sweep.php';

class Rows { public array $rows = [[1, 2], [3]]; }
function doubled(array $a): array { foreach ($a as &$v) $v *= 2; return $a; }

$numbers = range(1, 1000);
foreach ($numbers as &$number) $number += 3;
unset($number);
echo array_sum($numbers), "\n";
repeat('argument', function ($i) { $a = [$i, 2, 3]; return [doubled($a), $a]; });
repeat('left early', function ($i) { $a = ['a' => 1, 'b' => $i, 'c' => 3]; foreach ($a as $k => &$v) { $v++; if ($v % 3 === 0) break; } $v = $k; return $a; });
repeat('grows', function ($i) { $a = [$i % 4]; foreach ($a as &$v) if ($v > 0) $a[] = $v - 1; return $a; });
repeat('shrinks', function ($i) { $a = [1, 2, 3, 4]; foreach ($a as $k => &$v) { unset($a[$k + 1]); $v += $i; } return $a; });
repeat('nested in a property', function ($i) { $o = new Rows; $old = $o->rows; foreach ($o->rows as &$row) foreach ($row as &$cell) $cell .= $i; return [$o->rows, $old]; });
