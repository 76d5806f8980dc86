<?php

// Lists of several lengths are unpacked at one site, for a callee that is known and for one that varies.

require __DIR__ . '/support/sweep.php';

function optional(int $first = -1, mixed $second = 'none'): array
{
    return [$first, $second, func_get_args()];
}

function increment(&$first = 0, &$second = 0): int
{
    return ++$first + ++$second;
}

$classes = [];
$closures = [];
for ($number = 0; $number < 6; $number++) {
    $parameters = ['', '$a = 0', '$a = 0, $b = 1', '...$all', '$a = 0, ...$rest', 'int $a = 0'][$number];
    $body = "($parameters) { return [$number, func_get_args(), get_defined_vars()]; }";
    $classes[] = eval("return new class { function run$body static function fixed$body };");
    $closures[] = eval("return function $body;");
}

$uses = [
    'function' => fn (int $i, $list) => optional(...$list),
    'after an argument' => fn (int $i, $list) => optional($i, ...$list),
    'temporary' => fn (int $i, $list) => optional(...[...$list]),
    'two lists' => fn (int $i, $list) => optional(...$list, ...$list),
    'named after it' => fn (int $i, $list) => optional(...array_slice($list, 0, 1), second: $i),
    'by name' => fn (int $i, $list) => call_user_func_array('optional', $list),
    'by reference' => fn (int $i, $list) => [increment(...$list), $list],
    'built-in' => fn (int $i, $list) => max(0, -1, ...$list),
    'constructor' => fn (int $i, $list) => (new Noisy("n$i", ...$list))->name . Noisy::flush(),
    'few classes' => fn (int $i, $list) => $classes[$i % 2]->run(...$list),
    'many classes' => fn (int $i, $list) => $classes[$i % 6]->run($i, ...$list),
    'any name' => fn (int $i, $list) => $classes[$i % 6]->{late($i) ? 'fixed' : 'run'}(...$list),
    'closures' => fn (int $i, $list) => $closures[$i % 6](...$list),
    'closures by name' => fn (int $i, $list) => call_user_func_array($closures[$i % 6], $list),
    'bound closures' => fn (int $i, $list) => $closures[$i % 3]->bindTo(null, $classes[$i % 2])(...$list),
];
$holed = [1, 2, 3];
unset($holed[1]);
$shared = 5;
$others = [[], $holed, [1, 2, 3, 4], ['x'], [&$shared, 1], ['a' => 1], [1 => 1, 0 => 2], [1.5, [1]]];
foreach ($uses as $name => $use) {
    repeat($name, fn (int $i) => $use($i, array_slice([$i, 2, 3], 0, intdiv($i, 7) % 4)));
    sweep($name, $use, [1, [1]], [2, 5], $others);
}
