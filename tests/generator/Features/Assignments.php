<?php

declare(strict_types=1);

namespace Tracejit\Generator\Features;

use Tracejit\Generator\Program\Feature;
use Tracejit\Generator\Program\Grammar;
use Tracejit\Generator\Program\Type;

final class Assignments extends Feature
{
    public function register(Grammar $grammar): void
    {
        // Most results are reduced, or every int would soon be a float, and every float INF.
        $grammar->add('simple', [
            '`@int` = `int`;' => 8,
            '`@int` = `int` `& %` `255 1023 65535 1000003`;' => 8,
            '`a=$int` = (`a` * `3 31 33` + `int`) `& %` `65535 1000003 0xffffffff`;' => 8,
            '`@int` `+= -= ^= ^= |= &=` `int`;' => 12,
            '`@int` %= `divisor`;' => 1,
            '`@int` `<<= >>=` `shift`;' => 1,
            '`@int` `*= *= /= **=` `2 3 (-1) 1`;' => 1,
            '`@int``++ --`;' => 4,
            '`@float` = `float`;' => 5,
            '`a=$float` = `a` * 0.5 + `float`;' => 5,
            '`@float` `+= -=` `float`;' => 5,
            '`@float` `*= /=` `0.5 1.25 (-1.5) 2`;' => 2,
            '`@float``++ --`;' => 1,
            '`@bool` = `bool`;' => 2,
            '`@string` = `string`;' => 2,
            '`@mixed` `= = ??=` `mixed`;' => 3,
        ]);
        // A rotation makes the phis of a loop header depend on each other.
        $grammar->addForEach([Type::Int, Type::Float, Type::String], 'simple', [
            '`v=private` = `a=$TYPE`; `a` = `b=$TYPE`; `b` = `v`;' => 1,
        ]);
        // A write in the middle of an expression shows a wrong order of evaluation.
        $grammar->add('int', ['(`@int` `= += ^=` `int`)' => 2, '(`a=$int` + (`a` = `int`) + `a`)' => 1]);
        $grammar->add('float', ['(`@float` `= +=` `float`)' => 1]);
    }
}
