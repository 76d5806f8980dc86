<?php // Loops that were in bounds while they got hot, and then start or end one element too far.

function up(array $list, int $from, int $to, int $offset): int
{
    for ($sum = 0, $i = $from; $i < $to; $i++) $sum += $list[$i + $offset];
    return $sum;
}

function upThrough(array $list, int $from, int $to, int $offset): int
{
    for ($sum = 0, $i = $from; $i <= $to - 1; $i++) $sum += $list[$offset + $i];
    return $sum;
}

function down(array $list, int $from, int $to, int $offset): int
{
    for ($sum = 0, $i = $to - 1; $i >= $from; $i--) $sum += $list[$i - -$offset];
    return $sum;
}

function atLeastOnce(array $list, int $from, int $to, int $offset): int
{
    $sum = 0;
    do $sum += $list[$from + $offset]; while (++$from < $to);
    return $sum;
}

function overwrite(array $list, int $from, int $to, int $offset): int
{
    for ($i = $from; $i < $to; $i++) $list[$i + $offset] = 7;
    return crc32(json_encode($list));
}

function bytes(array $list, int $from, int $to, int $offset): int
{
    $text = implode($list);
    for ($sum = 0, $i = $from; $i < $to; $i++) $sum += (int) ($text[$i + $offset] === '3');
    return $sum;
}

set_error_handler(function (int $level, string $message, string $file, int $line): void {
    echo "[$line: $message]";
});
$list = range(1, 8);
foreach (['up', 'upThrough', 'down', 'atLeastOnce', 'overwrite', 'bytes'] as $function) {
    for ($round = 0; $round < 600; $round++) $function($list, $round & 1, 7, 1);
    echo "\n$function:";
    foreach ([[0, 8, 0], [0, 9, 0], [0, 8, 1], [-1, 4, 0], [-2, 4, 0], [0, 5, -1], [0, 5, -2], [9, 3, 0], [4, 4, 0],
        [PHP_INT_MAX - 8, PHP_INT_MAX, -(PHP_INT_MAX - 8)], [PHP_INT_MIN + 1, PHP_INT_MIN + 6, PHP_INT_MAX]] as $range) {
        echo ' ', $function($list, ...$range);
    }
}
