<?php // An extension handles the two oplines of `@`, as Swoole does. It sees each, and the rest is compiled.
function read(array $row, int $key): int { return (int) @$row[$key]; }
for ($i = $sum = 0; $i < 3000; $i++) $sum += read([1, 2], $i % 3);
echo $sum, ' ', neighbour_calls(), "\n";
