<?php

declare(strict_types=1);

namespace Tracejit\Generator\Features;

use Tracejit\Generator\Program\Feature;
use Tracejit\Generator\Program\Grammar;

/** Enums and global constants. */
final class Enums extends Feature
{
    public function register(Grammar $grammar): void
    {
        $this->declaration('Suit', 'enum Suit: int {<:case A = 0;:><:case B = 1;:><:case C = 2;:><:const FIRST = self::A;:>'
            . '<:function weight() { return match ($this) { self::A => `#int`, self::B => `#int`, self::C => `odd:int` }; }:>}');
        $this->declaration('Torn', 'enum Torn: int { case A = 1; case B = `1 2`; }');
        $this->declaration('LIMIT', 'const LIMIT = `#int`;');
        $this->declaration('TABLE', 'const TABLE = `#ints`;');
        $this->declaration('RATE', "define('RATE', `#float`);");
        $this->fixture('held', '`Suit`::A');
        $grammar->add('suit', [
            '`Suit`::`A B FIRST`' => 3,
            '`held`' => 4,
            '`Suit`::from($t & 1)' => 2,
            '(`Suit`::tryFrom(`int` & 3) ?? Suit::B)' => 1,
            '(`when` ? `Suit`::C : Suit::A)' => 2,
        ]);
        $grammar->add('int', [
            '`suit`->`value weight()`' => 4,
            '(match (`suit`) { Suit::A => `int`, Suit::B => `int`<[, default => 3]> })' => 2,
            '`LIMIT`' => 2,
            '`TABLE`[`index`]' => 2,
        ]);
        $grammar->add('float', ['`RATE`' => 2]);
        $grammar->add('string', ['`suit`->name' => 2]);
        $grammar->add('bool', ['(`suit` `=== !== == !=` `suit`)' => 3, '((`when` ? new stdClass : `suit`) == `suit`)' => 1]);
        $grammar->add('compound', [
            'switch (`suit`) { case Suit::A: `block` break; case Suit::B: `block` default: `block` }' => 1,
        ]);
        $grammar->add('mixed', ['`suit`' => 1]);
        $grammar->add('simple', [
            '`held` = `suit`;' => 3,
            'try { `$int` = `Torn`::`A B`->value; } catch (\Error) {}' => 1,
        ]);
    }
}
