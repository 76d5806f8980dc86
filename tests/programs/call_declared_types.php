<?php // Parameter and return types pass, convert or reject each kind of value.
require __DIR__ . '/support/sweep.php';

interface Shape {} interface Named {}
class Square implements Shape, Named { function same($o): static { return $o; } function kin(self $o): ?self { return $o; } }
class Tile extends Square {}
class Circle implements Shape { function __toString(): string { return 'circle'; } }
function to_float($v): float { return $v; }
function through_reference($v): float { $r = &$v; return $r; }
function takes_int(int $v) { return $v; }
function takes_float(?float $v) { return $v; }
function takes_union(float|string|false $v) { return $v; }
function takes_shape(?Shape $v) { return $v; }
function takes_both((Shape&Named)|array $v) { return $v; }
function takes_callable(callable $v, iterable $w) { return 1; }

$objects = [new Square, new Tile, new Circle, new stdClass, null, []];
sweep('int', fn ($v) => takes_int($v), [1], [...SCALARS, 2.0]);
sweep('float', fn ($v) => [takes_float($v), $v], [1], [...SCALARS, PHP_INT_MAX]);
sweep('union', fn ($v) => takes_union($v), [1], [...SCALARS, ...$objects]);
sweep('result', fn ($v) => [to_float($v), through_reference($v), $v], [1], SCALARS);
sweep('interface', fn ($v) => takes_shape($v), [new Square], $objects, [1, 2]);
sweep('intersection', fn ($v) => takes_both($v), [new Square], $objects, [1, 2]);
sweep('static', fn ($o, $v) => $o->same($v), [new Square, new Square], [new Square, new Tile], $objects);
sweep('self', fn ($o, $v) => $o->kin($v), [new Square, new Square], [new Square, new Tile], $objects);
sweep('callable', fn ($v, $w) => takes_callable($v, $w), [fn () => 1, []], [fn () => 1, 'strlen', 'nothing', [1], new Circle], [[], new ArrayObject, new Circle]);
