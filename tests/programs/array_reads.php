<?php // Reading, testing and destructuring elements of lists and hashes with every kind of key.
require __DIR__ . '/support/sweep.php';

$holey = [1, 2, 3];
unset($holey[1]);
$referent = 'r';
$arrays = [[], [10, null, 0], $holey, ['a' => 1, '' => 2, 1 => 3, -1 => 4, '01' => 5], [&$referent, 'a' => &$referent]];
$keys = [0, 1, 3, -1, PHP_INT_MIN, 'a', '', '1', '01', '-1', '-0'];
sweep('list', fn ($a, $k) => $a[$k], [[1, 2], 1], $arrays, [...$keys, null, true, 1.5]);
sweep('hash', fn ($a, $k) => $a[$k], [['a' => 1], 'a'], $arrays, $keys);
sweep('quiet list', fn ($a, $k) => [isset($a[$k]), empty($a[$k]), $a[$k] ?? '-'], [[1, 2], 1], [...$arrays, null, 5], $keys);
sweep('quiet hash', fn ($a, $k) => [isset($a[$k]), empty($a[$k]), $a[$k] ?? '-', array_key_exists($k, $a)], [['a' => 1], 'b'], $arrays, $keys);
sweep('constant keys', fn ($a) => [$a['a'] ?? '-', $a[''] ?? '-', isset($a['01']), isset($a['a']['b']), count($a), $a['a']], [['a' => 1]], $arrays);
sweep('destructuring', function ($a) { [$x, $y] = $a; [$y, $x] = [$x, $y]; return [$x, $y]; }, [[1, 2]], [...$arrays, null, 'ab']);
repeat('of a temporary', fn ($i) => [explode(',', "a$i,b$i")[1], [["x$i"]][0][0]]);
repeat('into its own source', function ($i) { $a = [["x$i"], "y$i"]; [$a, $b] = $a; $a = $a[0]; return [$a, $b]; });
