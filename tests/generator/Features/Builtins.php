<?php

declare(strict_types=1);

namespace Tracejit\Generator\Features;

use Tracejit\Generator\Program\Feature;
use Tracejit\Generator\Program\Grammar;

final class Builtins extends Feature
{
    public function register(Grammar $grammar): void
    {
        $this->numbers($grammar);
        $this->strings($grammar);
        $this->arrays($grammar);
        $grammar->add('bool', [
            '`~ \\``is_int is_float is_string is_array is_object is_null is_bool is_numeric is_scalar`(`mixed`)' => 5,
            '`is_int is_float`(`int`)' => 2,
        ]);
        $grammar->add('string', ['`gettype get_debug_type`(`mixed`)' => 2]);
    }

    private function numbers(Grammar $grammar): void
    {
        $grammar->add('int', [
            'abs(`argument:int`)' => 3,
            '`min max \min \max`(`argument:int`, `argument:int`)' => 4,
            '`min max`(`int`, `int`, `int`)' => 1,
            'intval(`scalar`)' => 2,
            'intval((string) (`int` & 255) `+ * / %` (`when` ? "`2.0 3x 0`" : "3"))' => 1,
            '((int) `floor ceil round`(`float`))' => 2,
        ]);
        $grammar->add('float', [
            '`abs floor ceil round sin cos atan`(`argument:float`)' => 7,
            'sqrt(`abs abs abs ~`(`argument:float`))' => 3,
            '`floor ceil round sqrt`(`int` & 255)' => 1,
            'round(`float`, `-1..3`)' => 1,
            '`min max`(`argument:float`, `argument:float`)' => 3,
            '`min max`(`int`, `float`)' => 1,
            '`fmod fdiv`(`float`, `#float`)' => 2,
            'pow(`float`, `2 3`)' => 1,
            'floatval(`scalar`)' => 1,
        ]);
        $grammar->add('bool', ['`is_nan is_finite is_infinite`(`float`)' => 1]);
    }

    private function strings(Grammar $grammar): void
    {
        $grammar->add('int', [
            '`strlen \strlen ord \ord crc32`(`argument:string`)' => 4,
            '((int) strpos(`argument:string`, `string`<[, `0 0 1`]>))' => 2,
            '(strcmp(`string`, `string`) <=> 0)' => 1,
        ]);
        $grammar->add('string', [
            '`chr \chr`(`argument:int` & 255)' => 2,
            'substr(`argument:string`, `int` % 5<[, `int` % 7]>)' => 4,
            '`strtolower strtoupper trim rtrim ltrim strrev ucfirst`(`argument:string`)' => 5,
            "`trim rtrim ltrim`(`string`, '`a 1 ab- a..c ~`')" => 2,
            "substr(implode('`, ~`', `argument:ints`), 0, 24)" => 2,
            'str_repeat(`#string`, `int` & 3)' => 1,
            "str_replace('a', '`b ~`', `string`)" => 1,
            "substr(str_replace([`short`, '`a 1 al`'], `bool` ? ['`~ x`', `short`] : `short`, `argument:string`), 0, 24)" => 1,
            "((string) explode('`, a ab`', `argument:string`<[, `2 3`]>)[`0 0 1`])" => 1,
            "sprintf('%d-%.8s', `int`, `string`)" => 1,
            "substr(sprintf('`%s%d %2\$s%%%1\$s`', `argument:string`, `int`), 0, 24)" => 1,
            "substr((string) preg_replace(`pattern`, '`~ x [\$0] \$1\$2`', `argument:string`), 0, 24)" => 2,
            '`dechex strval`(`int`)' => 1,
            "substr(`implode join`(`short`, explode('`, a ab`', `argument:string`)), 0, 24)" => 2,
            "substr(htmlspecialchars(`argument:string` . '`< & a`'<[, `0..3`<[, 'UTF-8', `true false`]>]>), 0, 24)" => 1,
            "(function_exists('mb_substr') ? mb_substr(`string`, `int` % 3, `1 2 null`, 'UTF-8') : '')" => 1,
            "(function_exists('mb_strlen') ? `mb_strlen mb_strtolower mb_strtoupper`(`string`, 'UTF-8') . '' : '')" => 1,
        ]);
        $grammar->add('pattern', ["'/`a (a)(l)? ^(.)(.) [0-9]* (?<first>.)`/`~ i u`'" => 1]);
        $grammar->add('int', ['((int) preg_match(`pattern`, `argument:string`))' => 1]);
        $grammar->add('simple', [
            '[`a=private`, <[, ]>`@mixed`] = explode("-", `string` . (`when` ? "" : "-" . `int` . "-")<[, `2 3`]>); `@string` = `a`;' => 1,
            '`g=private` = `null [] 1`; if (preg_match(`pattern`, `string`, `g`)) `@string` = `g`[0];'
                . ' if (preg_match(`pattern`, `g`[0] ?? "", `g`<[, PREG_OFFSET_CAPTURE]>)) `@mixed` = `g`;' => 1,
        ]);
        $grammar->add('bool', ['`str_contains str_starts_with str_ends_with`(`argument:string`, `string`)' => 3]);
        $grammar->add('mixed', ['strpos(`string`, `string`)' => 1, "explode('`, a`', `string`, 4)" => 1]);
    }

    private function arrays(Grammar $grammar): void
    {
        $grammar->add('int', [
            '`count \count array_sum min max`(`argument:ints`)' => 4, '`end reset`(`$ints`)' => 1, 'count(`map`)' => 1,
            '((int) `next reset end current`(`$ints`))' => 2,
        ]);
        $grammar->add('bool', [
            '`in_array \in_array`(`scalar`, `argument:ints`<[, `true false`]>)' => 2,
            "\\in_array(`string`, ['alpha', 'a', '1234']<[, true]>)" => 1,
            '`array_key_exists \array_key_exists`(`anyKey`, `argument:map`)' => 3,
            "array_key_exists(`when` ? `anyKey` : '`n none`', (array) `object`)" => 1,
            'array_is_list(`ints`)' => 1,
            'in_array(`string`, [`string`, `argument:string`]<[, false]>)' => 1,
            "`method_exists property_exists`(`object`, `when` ? `string` : '`n N __construct`')" => 1,
        ]);
        $grammar->add('ints', [
            'array_slice(array_merge(`ints`, `ints`), `0..2`, 6)' => 2,
            '`array_values array_reverse array_keys`(array_slice(`argument:ints`, 0, 8))' => 3,
            'array_fill(0, `4..6`, `int`)' => 1,
        ]);
        $grammar->add('mixed', ['((array) `scalar`)' => 1, '((array) (`bool` ? `ints` : `scalar`))' => 1]);
        $grammar->add('map', [
            'array_slice(`array_merge array_replace_recursive`(`map`, `argument:map`), 0, 8)' => 2,
            '`array_intersect_key array_diff_key`(`map`, `argument:map`)' => 1,
        ]);
        $grammar->add('mixed', ['`array_keys array_key_first array_key_last`(`map`)' => 1, 'array_search(`int`, `map`)' => 1]);
        $grammar->add('simple', [
            'if (count(`a=$ints`) > 4) `@int` = `array_pop array_pop array_shift`(`a`);' => 2,
            '`array_push array_unshift`(`a=$ints`, `int`); `@int` = array_pop(`a`);' => 2,
            'if (count(`a=$ints`) < 9) `a` = array_merge(`a`, `when` ? `a` : [`int`]);' => 2,
            'if (count(`a=$ints`) < 12) `sort rsort ksort`(`a`);' => 1,
        ]);
    }
}
