<?php // Extra arguments, which the caller collects for the callee.
require __DIR__ . '/support/sweep.php';

function rest($first, ...$rest) {
    $rest[] = 'added';
    return [$first, $rest, func_get_args(), debug_backtrace(0, 1)[0]['args']];
}
function typed(int|string ...$values) { return $values; }
function floats(float ...$values) { return $values; }
function step(&...$places) { foreach ($places as &$place) $place++; }
function drops(...$rest) {
    $rest = null;
    Noisy::mark('body');
}

repeat('counts', fn (int $i) => [rest($i), rest($i, "a$i"), rest(1, 2, 3, 4, 5, 6, 7, 8, 9, [$i], "b$i"), rest(1, 2, name: $i)]);
sweep('types', fn ($value) => [typed(1, 'a'), floats(1, 2.5), typed(1, $value)], [1], SCALARS);
repeat('references', function (int $i): array {
    [$a, $b] = [$i, [1]];
    step($a, $b[0]);
    return [$a, $b];
});
repeat('the frame holds them too', function (int $i): string {
    drops(new Noisy('a'), new Noisy('b'));
    return Noisy::flush();
});
$closures = [fn (...$all) => $all, fn ($one, ...$others) => $others, fn (...$all) => count($all), fn ($a, $b) => $b, fn (...$all) => $all[1]];
repeat('callees that vary', fn (int $i) => $closures[$i % 5]("x$i", [$i]));
function pair($a, $b = 'b') { return [$a, $b, func_num_args()]; }
$lists = [[], [1], [1, 2], [1, 2, 3], [1 => 1, 0 => 2], ['b' => 1, 'a' => 2], array_filter([0, 1, 2]), new ArrayIterator([1, 2]), null];
sweep('unpacked lists', fn ($list) => [pair(...$list), rest(0, ...$list, ...$list), max(...$list)], [[1, 2]], $lists);
sweep('nothing to unpack', fn ($list) => $closures[count($lists) % 3](1, ...$list), [[]], $lists);
sweep('call_user_func', fn ($f, $list) => [call_user_func($f, 1, "a$list[0]"), call_user_func_array($f, $list)], [pair(...), [1]], [pair(...), step(...), 'pair', strlen(...), $closures[0], 'none'], [[1], [1, 2], [0 => 1, 'b' => 2]]);
repeat('unpacked references and temporaries', function (int $i): array {
    $text = "t$i";
    $list = [&$text, new Noisy('kept')];
    $results = [pair(...$list), pair(...[new Noisy('first'), [$i]], ...[strrev($text)])[1], Noisy::flush()];
    step(...[&$i]);
    $text = 'changed';
    return [$results, $i];
});
repeat('unpacked', fn (int $i) => (fn ($a = 1, $b = 2, ...$c) => [$a, $b, $c])(...(late($i) ? ['b' => $i] : [$i, 3, 4])));
