<?php

// Calls whose callee or number of arguments varies, and classes that a string names.

require __DIR__ . '/support/sweep.php';

function plain($a = 'none', $b = 'none')
{
    return [$a, $b, func_num_args()];
}

function MixedCase(int $a, int ...$rest)
{
    return $a + count($rest);
}

function by_reference(&$a)
{
    return ++$a;
}

function generating($a)
{
    yield $a;
}

function throwing($a)
{
    throw new LogicException(implode(',', array_column(debug_backtrace(), 'function')));
}

class Base
{
    public function open($a = 0)
    {
        return static::class . $a;
    }

    public static function shared($a = 0)
    {
        return static::class . $a;
    }

    private function hidden()
    {
        return 'base';
    }

    public function through(mixed $callable)
    {
        return [call_user_func($callable), $callable()];
    }
}

class Derived extends Base
{
    public function hidden()
    {
        return 'derived';
    }

    public function __destruct()
    {
        Noisy::mark('~derived');
    }
}

class Magic
{
    public function __call($name, $arguments)
    {
        return $name === 'fail' ? throwing(0) : [$name, $arguments, func_num_args()];
    }

    public static function __callStatic($name, $arguments)
    {
        return [static::class, $name, $arguments];
    }

    public function __invoke($a = 0)
    {
        return "invoked $a";
    }
}

abstract class Unfinished
{
    abstract public static function missing();
}

$callables = [
    'plain', 'PLAIN', '\plain', 'MixedCase', 'mixedcase', 'by_reference', 'generating', 'throwing', 'max', 'compact', 'unknown', '',
    'Base::shared', ['Base', 'shared'], ['derived', 'SHARED'], ['\Base', 'shared'], ['Base', 'open'], ['Unknown', 'shared'],
    [new Base(), 'open'], [new Derived(), 'Open'], [new Derived(), 'shared'], [new Base(), 'hidden'], [new Derived(), 'hidden'],
    [new Magic(), 'anything'], [new Magic(), 'fail'], ['Magic', 'anything'], new Magic(), ['Unfinished', 'missing'],
    [new ArrayObject([1]), 'count'], [fn () => 1, '__invoke'], fn ($a = 1) => $a, plain(...), (new Derived())->open(...),
    [1 => 'open', 0 => new Base()], [new Base(), 'open', 'more'], [new Base()], [1, 2], 5,
];
$lists = [[], [1], [1, '2'], [1, 2, 3, 4, 5], range(1, 10), ['b' => 2], [1, 'other' => 2]];
for ($round = 0; $round < 3; $round++) {
    sweep('call_user_func_array', fn ($callable, $list) => call_user_func_array($callable, $list), ['plain', [1]], $callables, $lists);
    sweep('unpacking', fn ($callable, $list) => $callable(...$list), [[new Base(), 'open'], range(1, 5)], $callables, $lists);
    sweep('from a method', fn ($callable) => (new Derived())->through($callable), [['Base', 'shared']], $callables);
}

repeat('a pair that is a temporary', function (int $i): string {
    Noisy::mark(call_user_func([new Derived(), late($i) && $i % 2 === 0 ? 'shared' : 'open'], $i));
    [new Derived(), 'open']($i);
    return Noisy::flush();
});
repeat('__call', fn (int $i) => [(new Magic())->none(), (new Magic())->some(new Noisy('a'), $i)[0], Magic::other($i), Noisy::flush()]);
repeat('__call by name', fn (int $i) => late($i) ? (new Magic())->fail() : (new Magic())->named(...['a' => $i]));

function descend(int $depth): int
{
    return $depth === 0 ? 0 : 1 + call_user_func_array(__FUNCTION__, [$depth - 1]);
}
echo descend(50), ' ', descend(30000), "\n";

spl_autoload_register(function (string $name): void {
    echo "{load $name}";
    if ($name === 'Late') {
        eval('class Late extends Base {}');
    }
});
$names = ['Base', 'BASE', '\Base', 'Derived', 'Late', 'Late', 'Unknown', 'Countable', 'self', '', '\\', str_repeat('x', 300), strrev('esaB')];
sweep('instanceof', fn ($value, string $name) => $value instanceof $name, [new Base(), 'Base'], [new Base(), new Derived(), null], $names);
sweep('new', fn (string $name) => new $name(), ['Base'], $names);
sweep('instanceof later', fn ($value, string $name) => $value instanceof $name, [new Late(), 'Unknown'], [new Late()], $names);
