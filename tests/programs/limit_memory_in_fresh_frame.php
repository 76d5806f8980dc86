<?php // Compiled code reaches the memory limit in a frame whose opline no handler has saved, on a stack full of junk.
function hoard($rounds) {
    for ($rows = [], $t = 0; $t < $rounds; $t++) $rows[$t >> 5] = [$rows[$t >> 5] ?? null, "row $t"];
    return $t;
}

for ($round = 0; $round < 3000; $round++) eval('hoard($round % 70);');
register_shutdown_function(function () {
    ini_set('memory_limit', '-1');
    echo substr(error_get_last()['message'], 0, 19), "\n";
});
error_reporting(0);
ob_start(null, 4 << 20);
ini_set('memory_limit', (string) (memory_get_usage(true) + (1 << 20)));
eval('max(...array_fill(0, 100, -1)); max(1, 2, hoard(5_000_000));');
