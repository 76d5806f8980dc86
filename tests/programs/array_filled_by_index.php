<?php

function fill(array $list, int $from, int $step): array
{
    $before = $list;
    for ($i = 0; $i < 20; $i++) {
        $list[$from + $i * $step] = "item $i";
    }
    $list[] = count($before);
    return $list;
}

$popped = [1, 2, 3];
unset($popped[2]);
$holes = [1, 2, 3, 4];
unset($holes[1]);
for ($i = 0; $i < 500; $i++) {
    fill([0], $i % 2, 1);
}
foreach ([[], [0], $popped, $holes, ['key' => 1]] as $list) {
    foreach ([[0, 1], [2, 1], [3, 1], [1, 2], [-1, 1], [20, -1]] as [$from, $step]) {
        echo crc32(json_encode(fill($list, $from, $step))), ' ';
    }
}
