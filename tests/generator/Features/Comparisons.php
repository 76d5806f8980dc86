<?php

declare(strict_types=1);

namespace Tracejit\Generator\Features;

use Tracejit\Generator\Program\Feature;
use Tracejit\Generator\Program\Grammar;

/** A loose comparison never has two operands that may be cyclic objects: that is a fatal error. */
final class Comparisons extends Feature
{
    public function register(Grammar $grammar): void
    {
        $grammar->add('compare', ['`< <= > >= == != === !==`' => 1]);
        $grammar->add('bool', [
            '(`int` `compare` `int`)' => 14,
            '(`float` `compare` `float`)' => 6,
            '(`int` `compare` `float`)' => 3,
            '(`string` `compare` `string`)' => 3,
            '(`scalar` `compare` `scalar`)' => 3,
            '(`mixed` `compare` `scalar`)' => 2,
            '(`mixed` `=== !==` `mixed`)' => 1,
            '(`mixed` `=== !== ==` `null true false`)' => 2,
            '((`int` & `1 3 4`) === 0)' => 4,
            '(!`bool`)' => 3,
            '(`bool` `&& || && || xor` `bool`)' => 7,
            '`isset empty`(`$mixed`)' => 1,
            '`when`' => 4,
        ]);
        $grammar->add('int', ['(`int` <=> `int`)' => 1, '(`scalar` <=> `scalar`)' => 1]);
    }
}
