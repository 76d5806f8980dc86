<?php

declare(strict_types=1);

namespace Tracejit\Generator\Features;

use Tracejit\Generator\Program\Feature;
use Tracejit\Generator\Program\Grammar;
use Tracejit\Generator\Program\Type;

/** References join only places of one Type, which keeps values bounded. */
final class References extends Feature
{
    public function register(Grammar $grammar): void
    {
        $builder = $this->builder;
        $this->declaration('bump', 'function bump(&$target, $by) {<:$target += $by;:><:return $target;:>}');
        $this->declaration('swap', 'function swap(&$left, &$right) {<:$kept = $left;:><:$left = $right;:>'
            . '<:$right = $kept;:>}');
        $this->declaration('element', 'function &element(array &$list, $index) {<:return $list[$index];:>}');
        $this->declaration('tally', 'function &tally() {<:static $count = 0;:><:$count++;:><:return $count;:>}');

        // Which arguments of a method go by reference is found only at run time.
        $this->declaration('Mover', 'class Mover {<:function add($first, &$target, $second) {'
            . ' return $target += $first ^ $second; }:><:function rotate(array &$list) {'
            . ' array_unshift($list, array_pop($list)); }:>}');
        $this->fixture('mover', '(new `Mover`)');
        $grammar->add('int', ['`mover`->add(`int`, `@int`, `receiver`->n)' => 2]);
        $grammar->add('simple', ['`mover`->rotate(`@ints`);' => 2, 'if (`when`) `mover`->rotate(`@ints`);' => 1]);

        $grammar->addForEach([Type::Int, Type::Int, Type::Float, Type::String, Type::Ints], 'simple', [
            '`$TYPE` = &`@TYPE`;' => 1,
            'if (`when`) `@TYPE` = &`$TYPE`;' => 1,
            '`swap`(`@TYPE`, `@TYPE`);' => 1,
        ]);
        $grammar->addForEach([Type::Int, Type::Float, Type::String, Type::Ints], 'compound', [
            '<:`v=private` = &`@TYPE`;:>`block`<:`v` = `TYPE`;:><:unset(`v`);:>' => 1,
        ]);
        $grammar->add('simple', [
            '`v=private` = &`element`(`$ints`, `index`); `v` ^= `int`;<[ unset(`v`);]>' => 2,
            '`$int` = &`tally`();' => 1,
            '`$ints` = [&`$int`, `int`, &`$int`, `int`];' => 1,
            '[&`$int`, `$int`] = `$ints`;' => 1,
            '`v=private` = `a=$int`; unset(`a`); `a` = `v`;' => 1,
        ]);
        $grammar->add('int', ['`bump`(`@int`, `int`)' => 3, '`tally`()' => 1]);

        foreach ([Type::Int, Type::Float, Type::String, Type::Ints] as $type) {
            $grammar->rule("global:$type->value", 1, static fn (): string => sprintf(
                "\$GLOBALS['%s']",
                substr($builder->variables->pick($builder->top, $type, lasting: true), 1),
            ));
            $grammar->add($type->value, ["`global:$type->value`" => 2]);
            $grammar->add("@$type->value", ["`global:$type->value`" => 1]);
        }
    }
}
