<?php

declare(strict_types=1);

namespace Tracejit\Generator\Features;

use Tracejit\Generator\Program\Feature;
use Tracejit\Generator\Program\Grammar;

/** A concatenation has at most one operand of unknown length, so no string can double. */
final class Strings extends Feature
{
    public function register(Grammar $grammar): void
    {
        $grammar->add('short', [
            '`#string`' => 4, '`int`' => 4, '`float`' => 1, 'chr(97 + (`int` & 15))' => 2,
            'substr(`string`, `0..2`, `1..5`)' => 2,
        ]);
        $grammar->add('offset', ['`0 0 (-1)`' => 6, '`leaf:int` & 3' => 4, "`when` ? `40 (-40) '1' 'x' 1.5` : 0" => 1]);
        $grammar->add('string', [
            '(`short` . `short`)' => 6,
            'substr(`string` . `string`, `0 1 -12`, 12)' => 5,
            '"{`$int`}:{`$float`}"' => 2,
            '"item $t"' => 2,
            'substr("<{`$string`}|{`$int`}|{`$string`}>", 0, 20)' => 3,
            '`$string`[`offset`]' => 2,
            '(`$string`[`int` & 7] ?? `#string`)' => 2,
            '(`string` `^ | &` `string`)' => 1,
        ]);
        $grammar->add('int', [
            'strlen(`string`)' => 4, 'ord(`$string`[`offset`])' => 3, '((string) `int` `+ - *` `int`)' => 1,
            '(`string` <=> `string`)' => 1,
        ]);
        $grammar->add('bool', [
            '(`string` `=== !== ==` `#string`)' => 4,
            '(substr(`string`, `int` % 3<[, `1..3`]>) `=== !== == !=` `#string`)' => 2,
            '`isset empty`(`$string`[`int` % 9])' => 2,
            "(`\$string`[`offset`] `=== < >=` '`a b 1`')" => 2,
        ]);
        $grammar->add('simple', [
            '`@string` = `string`;' => 4,
            '`a=$string` .= `short`; if (strlen(`a`) > `20..60`) `a` = substr(`a`, -`4..9`);' => 6,
            '`a=$string` = `short` . `a` . `short`; if (isset(`a`[30])) `a` = `#string`;' => 2,
            'if ($t % 8 === 0) `@string` .= `short`;' => 1,
            'if (strlen(`a=$string`) < 20) `a` .= `a`;' => 1,
            "`\$string`[`offset`] = `'x' 'y' '7' chr(65+\$t%26)`;" => 3,
            '<:`$string` = `a=$string`;:><:if (strlen(`a`) < 30) `a` .= `short`;:>' => 2,
            'if (`when`) `$string``++ --`;' => 1,
            'echo `string`, "\n";' => 1,
        ]);
        $grammar->add('compound', [
            'for (`k=counter` = 0; `k` < strlen(`s=$string`) && `k` < 6; `k`++) {<:`@int` ^= ord(`s`[`k`]);:>`loop`}' => 3,
        ]);
    }
}
