<?php

declare(strict_types=1);

namespace Tracejit\Generator\Features;

use Tracejit\Generator\Program\Feature;
use Tracejit\Generator\Program\Grammar;

final class Arithmetic extends Feature
{
    public function register(Grammar $grammar): void
    {
        $grammar->add('int', [
            '(`int` `+ -` `int`)' => 16,
            '(`int` * `#int`)' => 4,
            '((`int` * `int`) % `divisor`)' => 3,
            '(`int` `& | ^` `int`)' => 7,
            '(`int` & `1 7 255 0xffff 0x7fffffff 0xffffffff`)' => 4,
            '(`int` % `divisor`)' => 6,
            'intdiv(`int`, `divisor`)' => 3,
            '(`int` `<< >> >>` `shift`)' => 5,
            '(-`int`)' => 2,
            '(~`int`)' => 1,
            '((`int` % 9) ** `0..4`)' => 1,
            '(`@int``++ --`)' => 2,
            '(`++ --``@int`)' => 1,
            '`limit`' => $this->random->pick([0, 0, 1, 3]),
        ]);
        // Range analysis must keep these checks: each holds at first, and fails as `$t` grows.
        $grammar->add('limit', [
            '(PHP_INT_MAX - `30..90` + $t)' => 2,
            '(PHP_INT_MIN + `30..90` - $t)' => 2,
            '($t * `150000000000000000 (-200000000000000000) 288230376151711744`)' => 2,
            '((`int` & 0x7f) * 144115188075855872)' => 1,
            '(`int` `<< >>` $t)' => 1,
            '(`int` % ($t - `25..60`))' => 1,
            'intdiv(`edgeInt`, $t - `25..60`)' => 1,
            '(`2 3 (-2)` ** $t)' => 1,
            '(`edgeInt` `+ - * % /` `int`)' => 3,
            '(-(`when` ? PHP_INT_MIN : `int`))' => 1,
        ]);
        $grammar->add('divisor', [
            '`2 3 4 5 7 8 10 16 100 255 1009 65536 1000003 4294967296 (-1) (-2) (-7) (-8) 1`' => 40,
            '(`int` | 1)' => 8,
            '(`when` ? `0 (-1)` : `2..9`)' => 1,
            '`edgeInt`' => 1,
        ]);
        $grammar->add('shift', [
            '`0..12`' => 24, '`31 32 33 62 63 64 65`' => 3, '(`int` & `7 15 63 127`)' => 8, '(`when` ? `(-1) 64` : 2)' => 1,
        ]);
        $grammar->add('float', [
            '(`float` `+ - + - *` `float`)' => 16,
            '(`float` `+ - *` `int`)' => 5,
            '(`int` `+ - *` `float`)' => 5,
            '(`float` * `0.5 0.25 0.1 (-1.0) 1.0 2.0 0.0`)' => 4,
            '(`float` / `2 3 4.0 0.1 (-8.0) 10`)' => 4,
            '(`int` / `divisor`)' => 3,
            '(`float` / (`float` ?: 1.5))' => 2,
            '(`float` / (`when` ? `0 0.0 (-0.0)` : 2.5))' => 1,
            '(-`float`)' => 2,
            '(`float` ** `2 2 3 0.5 (-1) 0`)' => 1,
        ]);
    }
}
