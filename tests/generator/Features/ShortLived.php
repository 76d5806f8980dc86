<?php

declare(strict_types=1);

namespace Tracejit\Generator\Features;

use Tracejit\Generator\Program\Feature;
use Tracejit\Generator\Program\Grammar;

/** Allocations that escape analysis can remove, and that an exit or a rare branch then needs. */
final class ShortLived extends Feature
{
    public function register(Grammar $grammar): void
    {
        $this->declaration('Vector', '`final ~` class Vector {<:public $link = null;:>'
            . '<:function __construct(public `h=float ~` $x, public `h` $y) {}:>'
            . '<:function plus(Vector $other): Vector {'
            . '<:return new Vector($this->x * 0.5 + $other->x, $this->y * 0.5 - $other->y);:>}:>'
            . '<:function dot(Vector $other) {<:return $this->x * $other->x + $this->y * $other->y;:>}:>}');
        $this->fixture('carried', 'new `Vector`(`#float`, `#float`)');
        $grammar->add('vector', [
            '(new `Vector`(`argument:float`, `float`))' => 5, '`carried`' => 2,
            '`carried`->plus(new Vector(`float`, 1.0))' => 2,
        ]);
        $grammar->add('float', ['`vector`->`x y`' => 3, '`vector`->dot(`vector`)' => 2]);
        $grammar->add('int', ['[`int`, `int`][$t & 1]' => 1, "['p' => `int`, 'q' => `string`]['p']" => 1]);
        $grammar->add('simple', [
            '`c=carried` = `c`->plus(`vector`);<:`@float` = `c`->x;:>' => 4,
            '`v=private` = `bool` ? `vector` : `vector`;<:`@float` += `v`->y;:>' => 3,
        ]);
        $grammar->add('compound', [
            '<:`v=private` = `vector`;:><:`w=private` = `v`;:>`block`<:`w`->x += `float`;:>'
                . '<:if (`when`) `@mixed` = `v`;:><:`@float` = `v`->x;:><:unset(`v`, `w`);:>' => 5,
            '<:`v=private` = new `Vector`(`float`, 1.5);:><:`w=private` = new Vector(`v`->x, `float`);:><:`v`->link = `w`;:>'
                . '<:if (`when`) `w`->link = `v`;:>`block`<:if (`when`) echo serialize([`w`, `v`]);:>'
                . '<:`@float` = `v`->link->y;:>' => 3,
            '<:`v=private` = [`int`, `string`, [`float`]];:>`block`<:`v`[0] += `int`;:>'
                . '<:if (`when`) echo serialize(`v`);:><:[`@int`, `@string`] = `v`;:>' => 3,
            '<:`v=private` = new \stdClass;:><:`v`->p = `int`;:>`block`<:if (`when`) `@mixed` = `v`;:>'
                . '<:`@int` = `v`->p;:>' => 1,
        ]);
    }
}
