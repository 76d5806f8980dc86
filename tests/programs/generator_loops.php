<?php
// foreach over generators that are inlined or resumed directly, and that do something unusual once they are hot.

final class Noisy
{
    public function __construct(public int $number, public bool $throws = false) {}

    public function __destruct()
    {
        if ($this->number > 495) echo "free $this->number\n";
        if ($this->throws) throw new LogicException("freeing $this->number");
    }
}

function numbers(int $count, string $odd): Generator
{
    try {
        for ($i = 0; $i < $count; $i++) {
            if ($i % 3 === 0) yield "k$i" => $i;
            if ($i < 497) {
                yield $i;
                continue;
            }
            switch ($odd) {
                case 'throw': throw new RuntimeException("at $i");
                case 'delegate': yield from [1, 2]; yield from numbers(2, ''); break;
                case 'argument': echo max(1, yield 1.5), "\n"; break;
                case 'trace': echo json_encode(array_column(debug_backtrace(), 'line', 'function')), "\n"; break;
                case 'resume': $GLOBALS['running']->next(); break;
                case 'fiber': Fiber::suspend($i); break;
                case 'object': yield new Noisy($i, $i === 498); break;
                case 'return': $local = new Noisy($i, true); return 5;
            }
        }
    } finally {
        echo "finally $i\n";
    }
}

function plain(int $count): Generator
{
    for ($i = 0; $i < $count; $i++) yield $i;
}

function objects(int $count): Generator
{
    for ($i = 0; $i < $count; $i++) yield [new Noisy($i), $i];
}

function doubled(iterable $source): Generator
{
    foreach ($source as $key => $value) yield $key => $value * 2;
}

function consume(Generator $source): string
{
    $sum = 0;
    try {
        foreach ($source as $key => $value) {
            $sum += (is_object($value) ? 1 : $value) + strlen((string) $key);
            $value = null;
        }
    } catch (Throwable $e) {
        return "$sum {$e->getMessage()} {$e->getLine()}";
    }
    return "$sum " . json_encode($source->valid());
}

for ($round = 0; $round < 4; $round++) echo consume(numbers(400, '')), "\n";
foreach (['throw', 'delegate', 'argument', 'trace', 'resume', 'object', 'return'] as $odd) {
    echo consume($running = numbers(500, $odd)), "\n";
}
$fiber = new Fiber(fn () => print consume(numbers(500, 'fiber')) . "\n");
for ($value = $fiber->start(); !$fiber->isTerminated(); $value = $fiber->resume()) echo "suspended $value\n";

$sum = 0;
for ($round = 0; $round < 600; $round++) {
    foreach (doubled(plain($round % 4)) as $key => $value) $sum += $key + $value;
}
foreach (doubled(doubled(doubled(plain(2000)))) as $value) $sum += $value;
foreach (objects(500) as [, $number]) $sum += $number;
echo $sum, "\n";

// The loop's body moves the generator on, and in the end finishes it.
$shared = plain(2000);
foreach ($shared as $value) {
    $sum += $shared->current() + $shared->key();
    if ($value > 1990) $shared->next();
}
echo $sum, "\n";

function &counted(array &$list): Generator
{
    foreach ($list as &$item) yield $item;
}
$list = range(1, 600);
foreach (counted($list) as $item) $sum += $item;
echo $sum, "\n";

// A fiber is destroyed while it is suspended in a generator.
$fiber = new Fiber(fn () => consume(numbers(500, 'fiber')));
$fiber->start();
$fiber = null;
echo "end\n";
