<?php

// A typed static property that has no value yet is absent for ??, isset() and empty(), however they reach into it.

require __DIR__ . '/support/sweep.php';

final class Registry
{
    public static array $never;
    public static stdClass $late;
}

$reads = [
    'coalesce' => 'PLACE ?? "none"',
    'element' => 'PLACE["key"] ?? "none"',
    'property' => 'PLACE->key ?? "none"',
    'nullsafe' => 'PLACE?->key ?? "none"',
    'isset' => '[isset(PLACE), isset(PLACE->key), isset(PLACE?->key), empty(PLACE), empty(PLACE->key)]',
];
foreach ($reads as $name => $read) {
    // A name that is computed is left to the engine's handler.
    foreach (['Registry::$never', 'Registry::${"never" . substr($i, 9)}'] as $place) {
        repeat($name, eval('return fn (int $i) => ' . str_replace('PLACE', $place, $read) . ';'));
    }
}

repeat('set when hot', function (int $i) {
    if (late($i)) {
        Registry::$late ??= (object) ['key' => $i];
    }
    return [Registry::$late->key ?? 'none', isset(Registry::$late)];
});

repeat('new classes', function (int $i) {
    $object = eval('return new class { public static Closure $make; };');
    return [($object::$make ??= strlen(...))('first'), ($object::$make ??= abs(...))('second')];
});
