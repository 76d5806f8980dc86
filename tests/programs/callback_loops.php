<?php

// Callbacks that go on to the next element by themselves, beside the engine's drivers, which get them as objects.

require __DIR__ . '/support/seeded.php';

final class ByEngine
{
    public function __construct(private Closure $callback)
    {
    }

    public function __invoke(mixed ...$arguments): mixed
    {
        return ($this->callback)(...$arguments);
    }
}

final class Tidy
{
    public function __construct(private mixed $value)
    {
    }

    public function __destruct()
    {
        if ($this->value === 13) {
            throw new RuntimeException('unlucky');
        }
    }
}

class Shapes
{
    public function pair(mixed $value, mixed $other = 0): array
    {
        return [$value, $other, static::class];
    }

    public static function named(mixed $value, mixed $other = 0): string
    {
        return gettype($value) . static::class;
    }
}

final class Squares extends Shapes
{
}

function is_small(mixed $value, mixed $other = 0): bool
{
    return !is_array($value) && $value < 9;
}

function some_values(): array
{
    static $kept;
    $array = some_array(fn () => mt_rand(0, 9) === 0 ? pick([some_text(), 1.5, null, [1], PHP_INT_MAX]) : mt_rand(0, 20));
    if ($array !== [] && mt_rand(0, 9) === 0) {
        $kept = [&$array[pick(array_keys($array))]];
    }
    return $array;
}

function outcome(Closure $work): string
{
    try {
        $result = $work();
    } catch (Throwable $error) {
        return $error::class;
    }
    if (is_array($result)) {
        $result[] = 'next';
    }
    return show($result);
}

$callbacks = [
    'itself' => fn ($value, $other = 0) => $value,
    'a sum' => fn ($value, $other = 1) => is_string($value) || is_string($other) ? 'text' : $value + $other,
    'a typed remainder' => fn (?int $value, mixed $other = 0) => $value % 3,
    'a test' => fn ($value, $other = 0) => $value !== 4 && $other !== 4,
    'a new list' => fn ($value, $other = 0) => $other === 7 ? 0 : [$value],
    'no parameters' => fn () => func_num_args(),
    'a destructor' => function ($value, $other = 0) {
        $tidy = new Tidy($value);
        return $other;
    },
    'a changed parameter' => function ($value, $other = 0) {
        $value = is_array($value) ? [...$value, 1] : "$value.";
        return strlen(json_encode($value) ?: '') % 4;
    },
    'named variables' => fn ($value, $other = 0) => count(compact('value')),
    'a function' => 'IS_SMALL',
    'a method' => [new Squares(), 'pair'],
    'a static method' => [Squares::class, 'Named'],
];
set_error_handler(fn () => true);
foreach ($callbacks as $name => $callback) {
    $all = fn (mixed $callback, array $values, array $others): array => [
        outcome(fn () => array_map($callback, $values)),
        outcome(fn () => array_map($callback, $values, $others)),
        outcome(fn () => array_filter($values, $callback)),
        outcome(fn () => array_filter($values, $callback, count($values) % 2 + 1)),
        outcome(fn () => array_reduce($values, $callback, 0)),
    ];
    $arrays = fn () => [$values = some_values(), mt_rand(0, 3) === 0 ? some_values() : array_reverse($values)];
    agree($name, $arrays, fn (...$given) => $all($callback, ...$given), fn (...$given) => $all(new ByEngine($callback(...)), ...$given), 300);
}
restore_error_handler();

// The engine's own counts on the arguments show.
function counts(int $round): string
{
    $texts = ["a$round", "b$round", "c$round"];
    $keyed = array_flip($texts);
    $seen = '';
    $note = function ($value, $other = 0) use (&$seen): int {
        $seen .= with_count($value) . with_count($other);
        return 1;
    };
    array_map($note, $texts);
    array_map($note, $texts, $texts);
    array_filter($texts, $note);
    array_filter($keyed, $note, ARRAY_FILTER_USE_KEY);
    array_filter($keyed, $note, ARRAY_FILTER_USE_BOTH);
    array_reduce($texts, $note, "first$round");
    uksort($keyed, $note);
    usort($texts, $note);
    return $seen;
}
for ($round = 0; $round < 300; $round++) {
    $last = counts($round);
}
echo $last;

// Long arrays, from code that runs once.
$long = range(1, 3000);
$long[2500] = 0.5;
echo array_sum(array_map(fn ($n) => $n * 2, $long)), ' ', count(array_filter($long, fn ($n) => $n > 1000)), ' ';
echo array_reduce($long, fn ($sum, $n) => $sum + $n), ' ', count(array_map(callback: fn ($n) => $n, array: $long)), "\n";
echo outcome(fn () => array_map(fn ($n) => $n, $long, extra: $long)), ' ', count(engine('array_map')(fn ($n) => $n, $long)), "\n";
$fiber = new Fiber(fn () => array_sum(array_map(fn ($n) => $n % 700 === 0 ? Fiber::suspend($n) : 1, range(1, 3000))));
for ($given = $fiber->start(); !$fiber->isTerminated();) {
    $given = $fiber->resume($given);
}
echo $fiber->getReturn(), "\n";

// A comparison that may give a bool is the engine's, which warns of that once.
$comparisons = [
    fn ($a, $b) => $a % 7 - $b % 7 ?: $b - $a,
    fn ($a, $b) => $a === $b ? 0 : ($a % 9 < $b % 9 ? -1 : 1),
    fn ($a, $b) => strcmp("$a", "$b"),
    fn ($a, $b) => $a % 5 === 0 ? 'text' : ($a - $b) * 0.4,
    fn ($a, $b) => $a % 7 - $b % 7 ?: $a > $b,
    fn ($a, $b) => $a > $b ?: $a <=> $b,
    fn ($a, $b) => $a === 400 ? true : $a <=> $b,
    fn ($a, $b) => $a !== 400 ? $a <=> $b : is_small($b),
    fn ($a, $b) => is_small($a % 16),
    fn ($a, $b) => [400 => false][$a] ?? $a <=> $b,
];
foreach ([...$comparisons, ...$comparisons] as $comparison) {
    $sorted = range(500, 1);
    usort($sorted, $comparison);
    echo md5(implode(',', $sorted)), "\n";
}

// Only the argument holds this cycle when a collection finds it alive.
function sweep_cycle(int $round): int
{
    $owner = new stdClass();
    $owner->parts = [(object) ['owner' => $owner], (object) ['owner' => $owner]];
    array_map(function ($part) use (&$owner, $round) {
        $owner = null;
        return $round > 290 ? gc_collect_cycles() : 0;
    }, $owner->parts);
    return $round > 295 ? gc_collect_cycles() : 0;
}
for ($round = 0; $round < 300; $round++) {
    $last = sweep_cycle($round);
}
echo "collected $last\n";
