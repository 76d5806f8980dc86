<?php

// A throw and its catch in one region, with inlined calls, loops and temporaries between them.

require __DIR__ . '/support/sweep.php';

final class Refusal extends RuntimeException
{
}

final class Tripwire
{
    public function __construct(private bool $isArmed)
    {
    }

    public function __destruct()
    {
        if ($this->isArmed) {
            throw new LogicException('from a destructor');
        }
    }
}

final class Checker
{
    public mixed $held = null;

    public function check(int $number, mixed ...$extra): int
    {
        $text = "number $number";
        return $number % 3 === 0 ? throw new Refusal($text, $number) : $number;
    }

    public function relay(int $number): int
    {
        $local = new Noisy("local$number");
        foreach ([new Noisy('listed')] as $unused) {
            return $number + $this->check($number, new Noisy('extra'));
        }
    }
}

function tidy(int $number): int
{
    try {
        return (new Checker())->check($number);
    } finally {
        Noisy::mark('finally');
    }
}

function numbers(int $count): Generator
{
    for ($number = 0; $number < $count; $number++) {
        try {
            yield (new Checker())->check($number);
        } catch (Refusal $refusal) {
            yield max(-1, yield $refusal->getCode());
        }
    }
}

$attempts = [
    'local' => fn (int $i) => $i % 3 === 0 ? throw new Refusal("at $i") : $i,
    'inlined' => fn (int $i) => (new Checker())->relay($i),
    'rope' => fn (int $i) => "a{$i}b" . "c{$i}d{$GLOBALS['checker']->check($i)}e",
    'pending call' => fn (int $i) => max([new Noisy('sent')], [$GLOBALS['checker']->check($i)]) !== null,
    'finally' => tidy(...),
    'destructor' => function (int $i) {
        $wire = new Tripwire(late($i) || $i % 30 === 0);
        return $GLOBALS['checker']->check($i);
    },
    'other class' => fn (int $i) => $i % 2 === 0 ? throw (late($i) ? new Error('late') : new Refusal()) : $i,
    'no exception' => fn (int $i) => $i % 2 === 0 ? throw (late($i) ? [$i, new Checker()][$i % 4 / 2] : new Refusal()) : $i,
    'cycle' => function (int $i) {
        $checker = new Checker();
        $checker->held = $checker;
        return $checker->check($i);
    },
];
$checker = new Checker();
foreach ($attempts as $name => $attempt) {
    // Each gets a caller of its own, which then inlines it.
    repeat($name, eval('return function (int $i) use ($attempt) {
        $log = [];
        foreach (["a$i" => $i, "b$i" => $i + 1] as $key => $number) {
            try {
                $before = $number * 1.5;
                $log[$key] = [new Noisy("temporary"), $attempt($number)][1];
                $before = null;
            } catch (LogicException $e) {
                $log[$key] = $e->getPrevious()?->getMessage();
            } catch (Refusal | TypeError $e) {
                $log[$key] = [$before, $e->getMessage(), $e->getLine(), array_column($e->getTrace(), "function")[0]];
            }
        }
        return [$log, Noisy::flush()];
    };'));
    Noisy::flush();
}
gc_collect_cycles();

repeat('nested', function (int $i) use ($checker) {
    try {
        for ($sum = 0, $number = $i; $number < $i + 4; $number++) {
            try {
                $sum += $checker->check($number);
            } catch (Refusal $first) {
                if ($number % 2 === 0) {
                    throw new LogicException('again', 0, $first);
                }
                continue;
            }
        }
    } catch (LogicException) {
        $sum = -$sum;
    }
    return [$sum, $number];
});

repeat('generator', function (int $i) {
    $seen = [];
    foreach (numbers($i % 7) as $key => $number) {
        $seen[$key] = $number;
    }
    return $seen;
});
