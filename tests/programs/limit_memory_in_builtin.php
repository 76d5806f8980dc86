<?php // The memory limit strikes inside a built-in that was called without a frame, for megabytes.
ini_set('memory_limit', '16M');
function grow($s) {
    return str_replace('a', 'bbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbb', $s);
}
function run() {
    $kept = []; $big = str_repeat('a', 60000);
    for ($i = 0; $i < 3000; $i++)
        $kept[$i & 15] = grow($i < 2000 ? 'a' : $big);
}
run();
