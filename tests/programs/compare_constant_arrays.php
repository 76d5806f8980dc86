<?php // Two constant arrays, the empty one on the left.
function same($a, $b) { return $a === $b; }
function run() { $n = 0; for ($i = 0; $i < 2000; $i++) if (same([], [1])) $n++; return $n; }
echo run(), "\n";
