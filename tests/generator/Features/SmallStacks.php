<?php

declare(strict_types=1);

namespace Tracejit\Generator\Features;

use Tracejit\Generator\Program\Feature;
use Tracejit\Generator\Program\Grammar;

/**
 * Work in a fiber with a small stack. Plain recursion takes no C stack on the interpreter, so it must go to any depth,
 * and leave room at the bottom for what does take some.
 */
final class SmallStacks extends Feature
{
    private const KIBIBYTES = [128, 256, 384, 512];
    /** PHP 8.3 keeps 48 KiB in reserve. */
    private const UNUSABLE_BYTES = 64 << 10;
    /** About twice what the engine needs to free one level of each kind, and to call back from a built-in. */
    private const BYTES_FOR_AN_ARRAY = 64;
    private const BYTES_FOR_AN_OBJECT = 200;
    private const BYTES_FOR_A_CALLBACK = 2000;
    /** With `$t` below 110, this gives a few passes: some before the code is hot, and some after. */
    private const SOME_PASSES = '$t % `23..29` === 2';

    public function register(Grammar $grammar): void
    {
        $this->declaration('chain', 'function chain($length, $ofObjects) {'
            . '<:for ($list = null, $i = 0; $i < $length; $i++) {'
            . '<:$list = $ofObjects ? new `Wrapper`($list) : [$i, $list];:>}:><:$list = null;:><:return $i;:>}');
        $this->declaration('nest', 'function nest($depth) {'
            . '<:return $depth > 0 ? array_map(fn ($less) => nest($less), [$depth - 1])[0] + 1 : 0;:>}');
        $this->declaration('overflow', 'function overflow($depth) {'
            . 'try { return `nest`($depth); } catch (\Error $e) { return strlen($e->getMessage()); }}');
        $grammar->add('recursiveCall', [
            'NAME($depth - 1) + 1' => 4,
            'NAME($depth - 1<[, $depth]>)' => 1,
            'NAME(...[$depth - 1]) ^ $depth' => 1,
            '(fn () => NAME($depth - 1))() + 1' => 1,
            '`ignore`("at $depth", NAME($depth - 1))' => 1,
        ]);
        $grammar->rule('simple', 1, $this->descend(...));
    }

    private function descend(): ?string
    {
        $builder = $this->builder;
        if ($builder->scope->trips > 1 || $builder->openScopes > 1) {
            return null;
        }
        $kibibytes = $this->random->pick(self::KIBIBYTES);
        $call = $builder->expand('`recursiveCall`');
        $bottom = $builder->expand($this->bottom(($kibibytes << 10) - self::UNUSABLE_BYTES));
        $descend = $this->declareFresh('descend', "function NAME(\$depth) {<:return \$depth > 0 ? $call : $bottom;:>}");
        return $builder->expand('if (' . self::SOME_PASSES . ") {<:ini_set('fiber.stack_size', '{$kibibytes}K');:>"
            . "<:`f=private` = new \\Fiber($descend(...));:><:`f`->start(`30 1000 4000`);:>"
            . "<:ini_restore('fiber.stack_size');:><:while (!`f`->isTerminated()) `f`->resume(\$t);:>"
            . '<:`@int` = `f`->getReturn();:>}');
    }

    private function bottom(int $bytes): string
    {
        $callbacks = intdiv($bytes, self::BYTES_FOR_A_CALLBACK);
        return $this->random->pick([
            '\Fiber::suspend()',
            '`chain`(' . intdiv($bytes, self::BYTES_FOR_AN_ARRAY) . ', false)',
            '`chain`(' . intdiv($bytes, self::BYTES_FOR_AN_OBJECT) . ', true)',
            "`nest`($callbacks)",
            // An older PHP would crash where this one throws.
            '`overflow`(' . $this->builder->since(80300, '100000', (string) $callbacks) . ')',
        ]);
    }
}
