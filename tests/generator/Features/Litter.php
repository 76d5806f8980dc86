<?php

declare(strict_types=1);

namespace Tracejit\Generator\Features;

use Tracejit\Generator\Program\Feature;
use Tracejit\Generator\Program\Grammar;

/** Fills the unused part of the VM stack with a string whose pages are gone, so that reading a stale slot crashes. */
final class Litter extends Feature
{
    public function register(Grammar $grammar): void
    {
        // Only some calls do the work, since each takes a millisecond.
        $this->declaration('litter', 'function litter() { static $calls = 0; '
            . 'if (++$calls % 16 === 0 && $calls < 500) '
            . 'sprintf("", ...array_fill(0, 200, str_repeat("x", 2 << 20))); }');
        $grammar->add('simple', ['`litter`();' => 12]);
    }
}
