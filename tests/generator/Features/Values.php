<?php

declare(strict_types=1);

namespace Tracejit\Generator\Features;

use Tracejit\Generator\Program\Feature;
use Tracejit\Generator\Program\Grammar;
use Tracejit\Generator\Program\Markup;
use Tracejit\Generator\Program\Type;

/** Constants, variables and the conversions between types. */
final class Values extends Feature
{
    public function register(Grammar $grammar): void
    {
        $this->constants($grammar);
        $this->variables($grammar);

        $grammar->add('int', ['((int) `scalar`)' => 3, '((int) `bool`)' => 1]);
        $grammar->add('float', ['((float) `scalar`)' => 3]);
        $grammar->add('bool', ['((bool) `mixed`)' => 2]);
        $grammar->add('string', ['((string) `scalar`)' => 3]);
        $grammar->add('scalar', ['`int`' => 4, '`float`' => 3, '`string`' => 2, '`bool`' => 1]);
        $grammar->add('mixed', [
            '`scalar`' => 8, '`ints`' => 1, '`map`' => 1, 'null' => 1, '(`bool` ? `scalar` : `mixed`)' => 3,
        ]);
        $grammar->addForEach(Type::cases(), 'TYPE', [
            '(`bool` ? `TYPE` : `TYPE`)' => 2, '(`TYPE` ?: `TYPE`)' => 1, '(`$TYPE` ?? `TYPE`)' => 1,
        ]);
    }

    private function constants(Grammar $grammar): void
    {
        // Some programs have no edge values, so that their ints stay ints from start to end.
        $edges = $this->random->pick([0, 1, 1, 3, 8]);
        $grammar->add('#int', [
            '`0..9`' => 20, '`10..300`' => 8, '(-`1..20`)' => 5, '`255 256 1000 65535 65536`' => 2, '`edgeInt`' => $edges,
        ]);
        $grammar->add('edgeInt', [
            '`PHP_INT_MAX PHP_INT_MIN`' => 3,
            '(PHP_INT_MAX - `1..90`)' => 2,
            '(PHP_INT_MIN + `1..90`)' => 2,
            '`2147483647 2147483648 (-2147483648) (-2147483649) 4294967295 4294967296 3037000500`' => 3,
            '`9007199254740992 9007199254740993 4611686018427387904 (-4611686018427387904) (-1) 63 64`' => 3,
        ]);
        $grammar->add('#float', ['`0..9`.`0 5 25 1 75`' => 20, '(-`0..9`.`5 3`)' => 6, '`edgeFloat`' => $edges]);
        $grammar->add('edgeFloat', [
            '`0.0 (-0.0) (-0.0) NAN INF (-INF)`' => 2,
            '`1e308 5e-324 1e-9 9007199254740992.0 9223372036854775808.0 (-9223372036854775808.0) 1e19`' => 1,
        ]);
        $grammar->add('#bool', ['`true false`' => 1]);
        $grammar->add('#string', [
            "'`alpha beta gamma Delta abcabc x,y,z 1234 12.5`'" => 20, "'`a b key`'" => 3, '`edgeString`' => $edges + 1,
        ]);
        $grammar->add('edgeString', [
            "'`~ 0 1 -0 007 1e3 1000 0x1A 7up zz Az 9223372036854775807 9223372036854775808 null`'" => 6,
            "' 12'" => 1, "'12 '" => 1, '"a\0\xff"' => 1,
        ]);
        $grammar->add('#ints', [
            '[`#int`, `#int`, `#int`, `#int`<[, `#int`, `#int`]>]' => 12,
            '[3 => `#int`, 1 => `#int`, 0 => `#int`, 2 => `#int`]' => 1,
        ]);
        $grammar->add('#floats', ['[`#float`, `#float`, `#float`, `#float`]' => 1]);
        $grammar->add('#map', ["['a' => `#int`, 'b' => `#int`, 'key' => `#int`<[, 7 => `#int`]>]" => 1]);
        $grammar->add('#grid', ['[`#ints`, `#ints`]' => 1]);
        $grammar->add('#pool', ['[`#object`, `#object`, `#object`, `#object`]' => 1]);
        $grammar->add('#mixed', ['`#int`' => 2, '`#float`' => 1, '`#string`' => 1, 'null' => 1]);
    }

    private function variables(Grammar $grammar): void
    {
        $builder = $this->builder;
        foreach (Type::cases() as $type) {
            $name = $type->value;
            $grammar->add("leaf:$name", ["`\$$name`" => 7, "`#$name`" => 3]);
            $grammar->add($name, ["`\$$name`" => 2]);
            $grammar->add("@$name", ["`\$$name`" => 20]);
            $grammar->rule("initial:$name", 6, fn (): string => Markup::expression($type, $builder->expand("`#$name`")));
            $grammar->rule("new:$name", 1, static function () use ($builder, $type): string {
                $variable = $builder->variables->fresh($type);
                $builder->scope->temporaries[$variable] = $type;
                return $variable;
            });
        }
        $grammar->rule('leaf:int', 4, fn (): string => $this->random->pick($builder->scope->counters));
        $grammar->add('leaf:bool', ['(`leaf:int` `< > !==` `leaf:int`)' => 14, '($t % `2..5` === 1)' => 6]);
        // Constants are not refcounted, so these are what shows a wrong count.
        $grammar->add('initial:string', [
            "str_shuffle('`aaaa 1111 xxxxxx`')" => 2,
            "str_shuffle(str_repeat('z', 300))" => 1, // big enough for the heap check to notice just one
        ]);
        $grammar->add('initial:ints', ['range(`0..3`, `6..9`)' => 3]);
        // A variable for a template's own use, which no other code can pick.
        $grammar->rule('private', 1, static fn (): string => $builder->name('$v'));
    }
}
