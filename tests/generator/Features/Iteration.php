<?php

declare(strict_types=1);

namespace Tracejit\Generator\Features;

use Tracejit\Generator\Program\Feature;
use Tracejit\Generator\Program\Grammar;

final class Iteration extends Feature
{
    public function register(Grammar $grammar): void
    {
        $grammar->add('compound', [
            'foreach (`ints` as `new:int`) {`loop`}' => 5,
            'foreach (`ints` as `new:int` => `new:int`) {`loop`}' => 3,
            'foreach (`floats` as `new:float`) {`loop`}' => 2,
            'foreach (`map` as `new:string` => `new:int`) {`loop`}' => 4,
            'foreach (`grid` as `new:ints`) {`loop`}' => 2,
            'foreach (`grid` as [`new:int`, `new:int`]) {`loop`}' => 1,
            'foreach (`ints` as `@int`) {`loop`}' => 1,
            'foreach (`a=$ints` as `k=private` => `new:int`) {<:`a`[`k`] = `int`;:>`loop`}' => 2,
            'foreach (`a=$map` as `k=private` => `new:int`) {<:if (`when`) unset(`a`[`k`]);:>`loop`}' => 1,
            'for (`k=counter` = 0; `k` < count(`a=$ints`) && `k` < 8; `k`++) {<:`@int` `+= ^=` `a`[`k`];:>`loop`}' => 3,
            'for (`k=counter` = 0; `k` < (`when` ? 9 : 4); `k`++) {'
                . '<:`$floats`[`k`] = `$floats`[`k`] * 0.5 + `float`;:>}' => 2,
            // Without calls, so that the bounds are checked before the loop.
            '`s=private` = 0; `d=private` = `when` ? `-2 -1 1 2` : 0; `n=private` = `when` ? `3..9` : 4;'
                . ' for (`k=counter` = `0 0 1`; `k` `< < <=` `n` - `0 1 1`; `k`++) {'
                . '<:`s` ^= `$ints`[`k` `+ -` `d`];:><:`$floats`[`k`] = `k` * 0.5;:>} `@int` ^= `s`;' => 3,
            '`s=private` = 0; `d=private` = `when` ? `-2 -1 1 2` : 0; `n=private` = `when` ? `-3..1` : 0;'
                . ' for (`k=counter` = 3; `k` `> >=` `n`; `k`--) {'
                . '<:`s` ^= `$ints`[`d` + `k`];:><:`$ints`[`k`] = `s`;:>} `@int` ^= `s`;' => 2,
            // By reference, the loop sees what its body appends, so it needs a limit of its own.
            '`n=private` = 0; foreach (`@ints` as &`v=new:int`) { if (++`n` > 9) break;<:`v` ^= `int`;:>`loop`}'
                . '<[ unset(`v`);]>' => 3,
            '`n=private` = 0; foreach (`a=$map` as `k=private` => &`v=new:int`) { if (++`n` > 9) break;'
                . '<:if (`bool`) `a`[`anyKey`] = `int`;:><:if (`when`) unset(`a`[`k`]);:>`loop`} unset(`v`);' => 2,
        ]);
    }
}
