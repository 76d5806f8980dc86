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
repeat('unpacked', fn (int $i) => (fn ($a = 1, $b = 2, ...$c) => [$a, $b, $c])(...(late($i) ? ['b' => $i] : [$i, 3, 4])));
