<?php

declare(strict_types=1);

namespace Tracejit\Generator\Features;

use Tracejit\Generator\Program\Feature;
use Tracejit\Generator\Program\Grammar;

/** Puts rings among the rest of a program, whose exits, jumps and exceptions then have to drop them. */
final class Cycles extends Feature
{
    private const STOCK_COST = 8;

    public function register(Grammar $grammar): void
    {
        $this->fixture('shelf', 'new `Link`');
        $grammar->add('int', ['`ringRead`' => 6, '`ignore`(`ring`, `int`)' => 1, '[`ring`, `int`][1]' => 1]);
        $grammar->add('simple', [
            '`ringDrop`' => 6,
            '`@int` `+= ^=` `ringRead`;' => 6,
            '`shelf`->link = `ring`;' => 1,
            '`shelf`->link[$t & 3] = `ring`;' => 1,
            'if (`bool`) `shelf`->link = null;' => 1,
            '`survey`' => 4,
        ]);
        $grammar->add('compound', [
            '<:`v=private` = `ring`;:>`block`<:`@int` ^= `v`->n;:><:`v` = null;:>' => 2,
            'foreach ([`ring`, `ring`] as `private`) {`loop`}' => 1,
            'switch ([`ring`]) {<:case []:`case`:><:default:`case`:>}' => 1,
        ]);
        $grammar->rule('compound', 6, $this->drainStock(...));
    }

    /**
     * The collection takes the rings out of the collector's buffer, so whatever drops them must put them back. From
     * PHP 8.4.27 on, array_pop() does not, and the rings must be in the buffer from the start.
     */
    private function drainStock(): string
    {
        $builder = $this->builder;
        $builder->scope->spend(self::STOCK_COST);
        $fill = $this->declareFresh('stock', 'function NAME($t) {'
            . '<:for ($rings = []; count($rings) < `few`;) $rings[] = `source`;:>'
            . $builder->since(80427, '', '<:`Alive`::collect();:>') . '<:return $rings;:>}');
        $stock = $builder->expand('`private`');
        $read = str_replace('STOCK', $stock, $builder->expand('`poppedRead`'));
        // The counter ends the loop even if a rare branch, or the shrinker, leaves out the pop.
        return $builder->expand("for ($stock = $fill(\$t), `k=counter` = 0; $stock && `k` < 6; `k`++) {"
            . "<:`\$int` ^= $read;:>}");
    }
}
