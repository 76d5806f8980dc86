<?php

declare(strict_types=1);

namespace Tracejit\Generator\Features;

use Tracejit\Generator\Program\Feature;
use Tracejit\Generator\Program\Grammar;
use Tracejit\Generator\Program\Type;

/** Arrays stay small because keys come from small sets, and whatever else adds elements is capped. */
final class Arrays extends Feature
{
    public function register(Grammar $grammar): void
    {
        $grammar->add('index', [
            '`0..3`' => 20, '`leaf:int` & 3' => 24, '$t % 4' => 8, '`int` & 3' => 6, '`when` ? `oddKey` : `0..3`' => 2,
        ]);
        $grammar->add('row', ['`0 1`' => 1, '`leaf:int` & 1' => 1]);
        $grammar->add('key', [
            "'`a b key`'" => 20, "['a', 'b', 'key'][\$t % 3]" => 6, 'chr(97 + ($t & 1))' => 4,
            "`when` ? `oddKey` : 'a'" => 2,
        ]);
        $grammar->add('anyKey', [
            '`key`' => 3, "'k' . (`int` & 3)" => 2, '(string) (`int` & 7)' => 2, '`int` % 5' => 2, '`oddKey`' => 1,
        ]);
        $grammar->add('oddKey', ["`'1' '01' '-1' '7' '' (-1) 4 5 9 1000 1.0 1.5 true null PHP_INT_MAX`" => 1]);
        $this->reads($grammar);
        $this->literals($grammar);
        $this->writes($grammar);
    }

    private function reads(Grammar $grammar): void
    {
        $grammar->add('int', [
            '`$ints`[`index`]' => 10,
            '`ints`[`index`]' => 2,
            '`$map`[`key`]' => 5,
            '`$grid`[`row`][`index`]' => 4,
            '(`$ints`[`int`] ?? `int`)' => 2,
            '(`$map`[`anyKey`] ?? `int`)' => 3,
            '(`$grid`[`index`][`anyKey`] ?? `int`)' => 1,
            'count(`ints`)' => 2,
        ]);
        $grammar->add('float', ['`$floats`[`index`]' => 8]);
        $grammar->add('bool', [
            '`isset empty`(`$ints`[`int` & 7])' => 3,
            '`isset empty`(`$map`[`anyKey`])' => 3,
            'isset(`$grid`[`index`][`anyKey`])' => 1,
            '(`ints` `== === != <` `ints`)' => 1,
        ]);
    }

    private function literals(Grammar $grammar): void
    {
        $grammar->add('ints', [
            '[`int`, `int`, `int`, `int`]' => 6,
            '`$grid`[`row`]' => 3,
            '[`int`, ...array_slice(`ints`, 0, 4)<[, `int`]>]' => 2,
            '(`ints` + `ints`)' => 1,
        ]);
        $grammar->add('floats', ['[`float`, `float`, `float`, `float`]' => 4]);
        $grammar->add('map', [
            "['a' => `int`, 'b' => `int`, 'key' => `int`<[, (`anyKey`) => `int`]>]" => 5, '(`map` + `map`)' => 1,
        ]);
        $grammar->add('grid', ['[`ints`, `ints`]' => 4]);
    }

    private function writes(Grammar $grammar): void
    {
        $grammar->add('@int', ['`$ints`[`index`]' => 5, '`$map`[`key`]' => 2, '`$grid`[`row`][`index`]' => 2]);
        $grammar->add('@float', ['`$floats`[`index`]' => 5]);
        $grammar->add('@ints', ['`$grid`[`row`]' => 3]);
        $grammar->addForEach([Type::Ints, Type::Floats, Type::Map, Type::Grid], 'simple', ['`@TYPE` = `TYPE`;' => 2]);
        $grammar->add('simple', [
            '`$ints`[`index`] = `int`;' => 5,
            '`$ints`[`int` & 7] `= ??=` `int`;' => 2,
            '`$map`[`anyKey`] `= = ??=` `int`;' => 3,
            '`m=$map`[`v=private` = `anyKey`] = (`m`[`v`] ?? 0) + 1;' => 2,
            'if (count(`a=@ints`) < 12 && count(`b=$ints`) < 12) `b`[] = `int`;' => 1,
            '`a=$ints`[] = `int`; if (count(`a`) > 9) `a` = array_slice(`a`, -`4..6`);' => 3,
            '`a=$grid`[`r=0 1`][] = `int`; if (count(`a`[`r`]) > 6) array_shift(`a`[`r`]);' => 1,
            'unset(`$ints`[`4..7`]);' => 1,
            'unset(`$map`[`anyKey`]);' => 1,
            'unset(`a=$ints`[`k=0..3`]); if (`bool`) `a`[`k`] = `int`; else `a` += [`k` => 1];' => 1,
            'if (`when`) unset(`$grid`[`row`][`index`]);' => 1,
            '[`@int`, `~ ~ ,` `@int`] = `ints`;' => 2,
            '[`a=$int`, `b=$int`] = [`b`, `a`];' => 1,
            '[`a=$ints`[0], `a`[`k=1..3`]] = [`a`[`k`], `a`[0]];' => 1,
            "['a' => `@int`, 'key' => `@int`] = `map`;" => 1,
            '[[`@int`], [, `@int`]] = `grid`;' => 1,
            // The copy is shared on some passes only, so the write must check on all of them.
            '<:if (`bool`) `$ints` = `a=$ints`;:><:`a`[`index`] `= += ^=` `int`;:>' => 3,
            '<:if (`when`) `$grid` = `a=$grid`;:><:`a`[`row`][`index`] `= +=` `int`;:>' => 1,
        ]);
    }
}
