<?php

declare(strict_types=1);

namespace Tracejit\Generator\Program;

/**
 * What a value is meant to be. At run time it may have drifted to any small constant.
 *
 * Values stay small because they only flow upwards: scalars into flat arrays, those into grids,
 * and anything into Mixed, which is never stored in an array. So no array can contain itself.
 */
enum Type: string
{
    case Int = 'int';
    case Float = 'float';
    case Bool = 'bool';
    case String = 'string';
    case Ints = 'ints';
    case Floats = 'floats';
    /** Ints under mostly string keys. */
    case Map = 'map';
    /** A list of Ints. */
    case Grid = 'grid';
    case Object = 'object';
    /** A list of objects. */
    case Pool = 'pool';
    case Mixed = 'mixed';

    /** Weighted towards the types that the compiler does most with. */
    public static function any(Random $random): self
    {
        return $random->pick([
            self::Int, self::Int, self::Int, self::Float, self::Float, self::String, self::String,
            self::Ints, self::Ints, self::Map, self::Object, self::Bool, self::Mixed,
        ]);
    }

    /** A declaration that accepts this type. */
    public function hint(Random $random): string
    {
        return $random->pick(match ($this) {
            self::Int => ['int', 'int', 'int', '?int', 'int|float', 'int|string'],
            self::Float => ['float', 'float', 'float', '?float', 'int|float'],
            self::Bool => ['bool', 'bool', '?bool'],
            self::String => ['string', 'string', '?string', 'string|int'],
            self::Object => ['Shape', 'Shape', '?Shape', 'object'],
            self::Mixed => ['mixed'],
            default => ['array', 'array', '?array', 'iterable'],
        });
    }

    /** @return list<string> what the shrinker tries in place of an expression, simplest first */
    public function simplest(): array
    {
        return match ($this) {
            self::Int => ['0', '1', '$t'],
            self::Float => ['0.5'],
            self::Bool => ['true', 'false'],
            self::String => ["'a'"],
            self::Ints, self::Floats, self::Map, self::Grid, self::Pool => ['[]', '[1, 2]'],
            self::Object, self::Mixed => ['null'],
        };
    }
}
