<?php

// Objects that have a table of properties, or guards for their magic methods, are freed in the engine's order.

require __DIR__ . '/support/sweep.php';

#[AllowDynamicProperties]
final class Record
{
    public mixed $declared = null;

    public function __get(string $name): mixed
    {
        return $name[0] === 'n' ? $this->{"other$name"} : $name;
    }
}

$makers = [
    'dynamic' => function (int $i) {
        $record = new Record();
        $record->declared = new Noisy('declared');
        $record->added = new Noisy('added');
        return $record;
    },
    'one guard' => fn (int $i) => [$record = new Record(), $record->{"any$i"}],
    'nested guards' => fn (int $i) => [$record = new Record(), $record->{"nested$i"}],
    'constant table' => fn (int $i) => (object) ['size' => 1],
    'shared table' => fn (int $i) => (object) ($GLOBALS['kept'] = ['held' => new Noisy("held$i")]),
    'iterated' => function (int $i) {
        $record = new Record();
        $record->declared = "text $i";
        foreach ($record as &$value) {
            break;
        }
        return $record;
    },
];
foreach ($makers as $name => $make) {
    repeat($name, function (int $i) use ($make) {
        $made = $make($i);
        Noisy::mark('made');
        $made = null;
        return Noisy::flush();
    });
}
