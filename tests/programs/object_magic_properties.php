<?php

// __get, __set and __isset, called from compiled code.

require __DIR__ . '/support/sweep.php';

#[AllowDynamicProperties]
class Record
{
    public static ?Closure $meanwhile = null;
    protected $guarded = 'declared';
    private array $data = ['a' => 1];

    public function __get(string $name): mixed
    {
        return self::$meanwhile !== null ? (self::$meanwhile)($this, $name) : $this->data[$name] ?? $name;
    }

    public function __set(string $name, mixed $value): void
    {
        self::$meanwhile !== null ? (self::$meanwhile)($this, $name) : $this->data[$name] = $value;
    }

    public function __isset(string $name): bool
    {
        return self::$meanwhile !== null ? (bool) (self::$meanwhile)($this, $name) : isset($this->data[$name]);
    }

    public function own(): array
    {
        return [$this->a, $this->guarded];
    }

    public function __destruct()
    {
        Noisy::mark('~record');
    }
}

class Small
{
    public function __get($name)
    {
        return 10 / strlen($name);
    }

    public function __set($name, int $value)
    {
    }
}

class Reentrant
{
    public function __get($name)
    {
        $last = new class ($this) {
            public function __construct(private object $owner)
            {
            }

            public function __destruct()
            {
                Noisy::mark(show(@$this->owner->a));
            }
        };
        return $name;
    }
}

$uses = [
    'read' => fn (Record $record) => [$record->a, $record->b, $record->guarded, show($record->a), $record->own()],
    'write' => function (Record $record): mixed {
        $record->a = new Noisy('value');
        $record->guarded = 5;
        return $record->a;
    },
    'isset' => fn (Record $record) => [isset($record->a), isset($record->b) ? 'yes' : 'no', empty($record->a)],
    'temporary' => fn (Record $record) => [(new Record())->a, Noisy::flush()],
];
foreach ($uses as $name => $use) {
    $events = [
        fn () => null,
        fn () => throw new LogicException(implode(',', array_column(debug_backtrace(), 'function'))),
        fn (Record $record, string $name) => $record->$name,
        fn (Record $record) => $use($record),
        fn (Record $record, string $name) => $record->$name = 'dynamic',
        fn () => Fiber::getCurrent() !== null ? Fiber::suspend() : 0,
    ];
    sweep($name, function (?Closure $event) use ($use): array {
        $record = new Record();
        Record::$meanwhile = $event;
        try {
            $fiber = $event !== null ? new Fiber($use) : null;
            $fiber?->start($record);
            return [$use($record), $use($record)];
        } finally {
            Record::$meanwhile = $fiber = null;
            Noisy::mark(show($use($record)));
            echo $event !== null ? Noisy::flush() : substr(Noisy::flush(), 0, 0);
        }
    }, [null], array_values(array_diff_key($events, $name === 'temporary' ? [3 => 0] : [])));
}

class Heir extends Record
{
    public $b = 'public';
}

$names = ['a', 'b', 'guarded', 'data', '', "\0", strrev('ba'), 5];
$objects = [new Record(), new Heir(), new Small(), new stdClass()];
sweep('any name', fn (object $object, $name) => [$object->$name, $object->{"x$name"}], [new Heir(), 'c'], $objects, $names);
sweep('any class', function (object $object, $name) use ($objects): array {
    $object->$name = 7;
    return [isset($object->$name), $objects[mt_rand() & 1]->other];
}, [new Record(), 'a'], $objects, $names);

$small = new Small();
sweep('inlined', function (mixed $value) use ($small): mixed {
    $small->a = $value;
    return $small->ab + $small->abc;
}, [1], SCALARS, [1, 2]);
repeat('a local that is destroyed', fn (int $i) => [(new Reentrant())->a, Noisy::flush()]);
