<?php

declare(strict_types=1);

namespace Tracejit\Generator\Features;

use Tracejit\Generator\Program\Feature;
use Tracejit\Generator\Program\Grammar;

/**
 * Fibers and generators that are left suspended some calls deep, in a cycle with their owner. Every frame on the way
 * holds the owner, as `$held`, in some further place. If the collector misses just one, the owner stays alive.
 */
final class Abandoned extends Feature
{
    private const COST = 10;
    private const DETOUR = <<<'PHP'
        class Detour implements \ArrayAccess, \Countable, \Iterator {
            function __construct(public $go) {}
            function offsetGet($key): mixed { return ($this->go)(); }
            function offsetExists($key): bool { return (bool) ($this->go)(); }
            function offsetSet($key, $value): void { ($this->go)(); }
            function offsetUnset($key): void { ($this->go)(); }
            function count(): int { ($this->go)(); return 1; }
            function rewind(): void {}
            function valid(): bool { return $this->go !== null; }
            function current(): mixed { return ($this->go)(); }
            function key(): mixed { return 0; }
            function next(): void { $this->go = null; }
            <:function __get($name) { return ($this->go)(); }:>
            <:function __set($name, $value) { ($this->go)(); }:>
            <:function __toString() { ($this->go)(); return ''; }:>
        }
        PHP;

    public function register(Grammar $grammar): void
    {
        $this->declaration('invoke', 'function invoke($callee, array $arguments) { return $callee(...$arguments); }');
        $this->declaration('Relay', 'class Relay {<:function __construct(public $held) {}:>'
            . '<:function pass($callee, $t) { return $callee($t, $this->held); }:>'
            . '<:function __call($name, $arguments) { return $arguments[0]($arguments[1], $this->held); }:>}');
        // NEXT is the function that is one level nearer to the suspension.
        $grammar->add('descent', [
            'NEXT($t, $held)' => 4,
            'NEXT($t, $held, $held<[, [$held]]>)' => 3,
            'NEXT(...[$t, $held<[, $held]>])' => 2,
            'NEXT(held: $held, t: $t)' => 1,
            'NEXT(...)($t, $held)' => 1,
            '`heldClosure`(`~ $held ...[] ...[$held]`)' => 5,
            '`invoke`(`heldClosure`, [`~ $held`])' => 3,
            '`call_user_func \call_user_func`(`heldClosure`<[, $held]>)' => 1,
            '`call_user_func_array \call_user_func_array`(`heldClosure`, [$held])' => 1,
            'array_map(`heldClosure`, [$held])[0]' => 1,
            '(new `Relay`($held))->`pass pass missing`(NEXT(...), $t)' => 2,
            '(function (...$rest) { return NEXT(...$rest); })($t, held: $held)' => 1,
        ]);
        $grammar->add('heldClosure', [
            '(fn () => NEXT($t, $held))' => 1,
            '(function () use ($t, `~ &`$held) { return NEXT($t, $held); })' => 1,
        ]);
        $this->detours($grammar);
        // WAIT is an expression within which the frame is suspended.
        $grammar->add('waitingFrame', [
            '<:return WAIT;:>' => 5,
            '<:$copy = [$held];:><:WAIT;:><:return count($copy);:>' => 1,
            '<:return `ignore`($held, `~ $held,`WAIT);:>' => 3,
            '<:return `ignore`($held, ignore([$held], WAIT));:>' => 1,
            '<:return `ignore`(second: $held, first: WAIT);:>' => 1,
            '<:return `ignore`(...[$held], second: WAIT);:>' => 1,
            '<:return $held->weight(WAIT);:>' => 1,
            '<:return (fn ($result) => $held->n)(WAIT);:>' => 1,
            '<:return (new `Wrapper`($held, WAIT))->value->n;:>' => 1,
            '<:return (int) in_array($held, [WAIT], true);:>' => 1,
            '<:return count([$held, WAIT]);:>' => 1,
            '<:$wrapper = new `Wrapper`($held);:><:WAIT;:><:return $wrapper->value->n;:>' => 1,
            'foreach ([$held, $t] as $each) {<:return WAIT;:>}' => 1,
            '$mark = `Alive`::mark(); try {<:return WAIT;:>} finally { unset(Alive::$marks[$mark]); }' => 2,
        ]);
        $grammar->rule('simple', 3, fn (): ?string => $this->abandon($this->fiber(...)));
        $grammar->rule('simple', 2, fn (): ?string => $this->abandon($this->generator(...)));
    }

    /** Calls that the engine makes for an opline or a built-in. Only a fiber can be suspended in one. */
    private function detours(Grammar $grammar): void
    {
        $this->declaration('Detour', self::DETOUR);
        $this->declaration('drain', 'function drain($all) { foreach ($all as $each); return 1; }');
        $grammar->add('detour', ['(new `Detour`(`heldClosure`))' => 1, '($way = new `Detour`(`heldClosure`))' => 1]);
        $grammar->add('fiberDescent', [
            '`descent`' => 18,
            '`detour``[0] [$held] ->magic`' => 2,
            '(int) isset(`detour`[`0 $held`])' => 1,
            '[$way = new `Detour`(`heldClosure`), $way`[0] ->magic` = `1 $held`, 1][2]' => 2,
            '`count \count`(`detour`)' => 1,
            'strlen((string) `detour`)' => 1,
            '`drain`(`detour`)' => 1,
            '`drain`((fn () => yield NEXT($t, $held))())' => 1,
            'count(array_filter([$held], `heldClosure`))' => 1,
        ]);
    }

    /** @param \Closure(): string $start writes the statements that leave `$held->link` suspended */
    private function abandon(\Closure $start): ?string
    {
        $builder = $this->builder;
        // Each fiber maps a stack, which lasts until the next collection.
        if ($builder->scope->trips > 1 || $builder->scope->room() < self::COST) {
            return null;
        }
        $builder->scope->spend(self::COST);
        $abandon = $this->declareFresh('abandon', 'function NAME($t) {'
            . "<:\$held = new `ringClass`(\$t, false);:>{$start()}}");
        return $builder->expand("<:$abandon(\$t);:><:`survey`:>");
    }

    private function fiber(): string
    {
        $entry = $this->levels('\Fiber::suspend($k)', '`fiberDescent`');
        $body = $this->random->pick(["$entry(...)", "$entry::class", "fn () => $entry(\$t, \$held)"]);
        return "<:\$held->link = new \\Fiber($body);:><:\$held->link->start(\$t, \$held);:>"
            . '<:for ($k = $t % `1..3`; $k > 0; $k--) $held->link->resume(`$k $held`);:>';
    }

    private function generator(): string
    {
        $entry = $this->levels('(yield `$k $held`)', '(yield from `descent`)');
        return "<:\$held->link = $entry(\$t, \$held<[, \$held]>);:>" . $this->random->pick([
            '<:$held->link->current();:>',
            '<:for ($k = $t % 3; $k > 0; $k--) $held->link->send(`$k $held`);:>',
            '<:foreach ($held->link as $k => $each) if ($k >= $t % 3) break;:>',
        ]);
    }

    /** Declares a chain of functions, of which the last suspends three times, and gives the first one's name. */
    private function levels(string $suspension, string $call): string
    {
        $builder = $this->builder;
        $wait = $builder->expand($suspension);
        $frame = str_replace(['WAIT', 'return '], [$wait, '$result = '], $builder->expand('`waitingFrame`'));
        $loop = "for (\$k = 0; \$k < 3; \$k++) {\n$frame\n}";
        $next = $this->declareFresh('wait', "function NAME(\$t, \$held) {\n$loop\n}");
        for ($left = $this->random->between(1, 3); $left > 0; $left--) {
            $wait = str_replace('NEXT', $next, $builder->expand($call));
            $frame = str_replace('WAIT', $wait, $builder->expand('`waitingFrame`'));
            $next = $this->declareFresh('wait', "function NAME(\$t, \$held) {\n$frame\n}");
        }
        return $next;
    }
}
