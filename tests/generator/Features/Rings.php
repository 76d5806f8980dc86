<?php

declare(strict_types=1);

namespace Tracejit\Generator\Features;

use Tracejit\Generator\Program\Feature;
use Tracejit\Generator\Program\Grammar;
use Tracejit\Generator\Program\Markup;
use Tracejit\Generator\Program\Type;

/**
 * The words for a ring, which is an object that is part of a cycle. A ring comes from a source, passes through some
 * carriers, and is dropped by a sink. Each step may be the collector's only news of it.
 *
 * This code reads only `$t`, prints nothing and lets no exception out, so a collection may come at any moment in it.
 * In a template, RING stands for an expression that gives a ring, and SELF for a variable that holds one.
 */
final class Rings extends Feature
{
    private const MAX_OPEN_FUNCTIONS = 2;
    private const POUCH = <<<'PHP'
        class Pouch implements \ArrayAccess {
            function __construct(public $value) {}
            function offsetGet($key): mixed { return $key ?: $this->value; }
            function offsetExists($key): bool { return true; }
            function offsetSet($key, $value): void { $this->value = $value; }
            function offsetUnset($key): void { $this->value = null; }
        }
        PHP;
    private const KNOTTER = <<<'PHP'
        class Knotter implements \ArrayAccess {
            function offsetGet($key): mixed { $key->link = $key; return 1; }
            function offsetExists($key): bool { $key->link = $key; return true; }
            function offsetSet($key, $value): void { $value->link = $value; }
            function offsetUnset($key): void { $key->link = $key; }
            <:function __set($name, $value) { $value->link = $value; }:>
            <:function __call($name, $arguments) { $arguments[0]->link = $arguments[0]; }:>
        }
        PHP;

    private int $openFunctions = 0;
    /** @var list<string> */
    private array $classes = [];

    public function register(Grammar $grammar): void
    {
        $grammar->add('seldom', ['($t % `29..37` === `24..28`)' => 3, '($t % `2..5` === 1)' => 1, '($t & 32)' => 1]);
        $this->declaration('Wrapper', '`final ~` class Wrapper {<:function __construct(public $value, $more = 0) {}:>'
            . '<:function get() { return $this->value; }:><:function __get($name) { return $this->value; }:>}');
        // Opcache removes calls to a function that returns a constant, and corrupts those with `f(...)` among their
        // arguments.
        $this->declaration('ignore', 'function ignore($first = null, $second = null) { return +isset($first); }');
        $this->knots($grammar);
        $this->sources($grammar);
        $this->carriers($grammar);
        $this->sinks($grammar);
        $this->lateKnots($grammar);
    }

    private function knots(Grammar $grammar): void
    {
        $this->declaration('Link', 'class Link { public $link; }');
        $grammar->add('knot', [
            'SELF->link = SELF;' => 10,
            'SELF->link = [`~ 1,`SELF];' => 2,
            "SELF->link['owner'][] = SELF;" => 1,
            'SELF->link = new `Wrapper`(SELF);' => 2,
            'SELF->link = new `Link`; SELF->link->link = SELF;' => 2,
            'SELF->link = (object) ["owner" => SELF];' => 1,
            'SELF->link = fn () => SELF;' => 2,
            'SELF->link = SELF->weight(...);' => 1,
            '$alias = SELF; SELF->link = &$alias;' => 1,
            '$list = [SELF]; $list[] = &$list; SELF->link = $list;' => 1,
            'SELF->link = new \WeakMap; SELF->link[SELF] = [SELF];' => 1,
            'SELF->link = new \ArrayObject([SELF]);' => 1,
        ]);
    }

    private function sources(Grammar $grammar): void
    {
        $grammar->rule('ringClass', 1, $this->ringClass(...));
        $grammar->add('source', ['(new `ringClass`($t))' => 10]);
        $grammar->rule('source', 3, function (): string {
            $knot = $this->knot('$ring');
            $tie = $this->declareFresh('tie', 'function NAME($t) {'
                . "<:\$ring = new `ringClass`(\$t, false);:><:$knot:><:return \$ring;:>}");
            return "$tie(\$t)";
        });
        $grammar->rule('source', 12, fn (): ?string => $this->function('', '`ring`', ''));
        $grammar->rule('ring', 1, fn (): string => $this->carried($this->builder->expand('`source`')));

        $grammar->add('wayOut', [
            '<:return RING;:>' => 4,
            '<:$kept = RING;:><:return $kept;:>' => 2,
            '<:$kept = RING;:><:if `seldom` return [$kept][0];:><:return $kept;:>' => 1,
            'try {<:return RING;:>} finally {<:$t++;:>}' => 4,
            '<:$kept = RING;:>try {<:return `ring`;:>} finally {<:if `seldom` return $kept;:>}' => 1,
            'try {<:$kept = RING;:><:if `seldom` throw new \Exception;:><:return $kept;:>}'
                . ' catch (\Exception) {<:return $kept;:>}' => 1,
            'foreach ([RING, $t] as $each) {<:return $each;:>}' => 1,
            'foreach ([$t, 1] as $each) {<:return RING;:>}' => 1,
            'switch ("case $t") {<:case "none": break;:>default: return RING;}' => 1,
            '<:for ($k = 0; $k < 3; $k++) $t ^= $k;:><:return RING;:>' => 1,
            '<:static $calls = 0;:><:$calls++;:><:return RING;:>' => 1,
            '<:$kept = RING;:><:return compact("kept")["kept"];:>' => 1,
        ]);
    }

    private function carriers(Grammar $grammar): void
    {
        $this->declaration('byReference', 'function &byReference($ring) { return $ring; }');
        $this->declaration('Pouch', self::POUCH);
        $grammar->add('carrier', [
            '(new `Pouch`(RING))[0]' => 1,
            '(new `Pouch`(0))[RING]' => 1,
            '`byReference`(RING)' => 1,
            'array_reduce([RING], fn ($carry, $ring) => $ring)' => 1,
            '(new `Wrapper`(RING))->`value value value get() magic`' => 8,
            '[RING, $t][0]' => 2,
            '["ring" => RING]["ring"]' => 1,
            '(`seldom` ? `source` : RING)' => 1,
            '(RING `?? ?:` null)' => 1,
            '(match ($t & 1) { 0, 1 => RING })' => 1,
            '(clone RING)' => 1,
            'RING->itself()' => 2,
            '(fn ($ring) => $ring)(RING)' => 1,
            '(function ($ring) { yield $ring; })(RING)->current()' => 1,
            'array_map(fn ($ring) => $ring, [RING])[0]' => 1,
            'current([RING])' => 1,
        ]);
        $grammar->rule('carrier', 5, fn (): ?string => $this->function(', $given', '$given', ', RING'));
    }

    private function sinks(Grammar $grammar): void
    {
        $grammar->add('sink', [
            'RING->n' => 10,
            'RING->weight()' => 2,
            'RING?->n' => 1,
            '(int) `isset empty`(RING->link)' => 1,
            '(int) `property_exists method_exists is_a`(RING, "link")' => 4,
            '(int) `is_object is_null is_callable is_iterable boolval`(RING)' => 2,
            'strlen(`get_class gettype get_debug_type`(RING))' => 1,
            '(int) (RING `=== !==` null)' => 1,
            '(int) (RING instanceof \Countable)' => 1,
            '(RING ? 1 : 0)' => 1,
            'count([RING, $t])' => 1,
            '`ignore`(`~ 1, 1,2, second:`RING)' => 3,
            '`ignore`(...[RING])' => 1,
            '`ignore`(RING, `seldom` ? "at $t" : `0 ignore()`)' => 2,
            '(int) (RING === (`seldom` ? strrev("at $t") : null))' => 2,
        ]);
        $grammar->rule('ringRead', 1, fn (): string => $this->sunk($this->builder->expand('`ring`')));
        $grammar->rule('poppedRead', 1, fn (): string => $this->sunk(
            $this->carried($this->builder->expand('`array_pop array_pop array_shift`(STOCK)')),
        ));
        $grammar->add('ringDrop', [
            '`private` = `ringRead`;' => 10,
            '`ring`;' => 2,
            '`private` = `ring`;' => 2,
            '`v=private` = `ring`; unset(`v`);' => 1,
            '`v=private` = new `Link`; `v`->link = `v`;<[ `v` = null;]>' => 3,
            '`v=private` = [$t]; `v`[] = &`v`; unset(`v`);' => 1,
            '`v=private` = function () use (&`v`) {}; unset(`v`);' => 1,
            '[, `private`] = [`ring`, $t];' => 1,
            'foreach ([`ring`, `ring`] as `private`) if `seldom` break;' => 1,
            'try { `ignore`(`ring`, `seldom` ? throw new \Exception : 0); } catch (\Exception) {}' => 1,
            '(fn () => `waitingRing`)()->current();' => 2,
            'foreach ((fn () => `waitingRing`)() as `private`);' => 2,
        ]);
        $grammar->add('waitingRing', ['`ignore`(`ring`, yield)' => 1, '`ring` === (yield)' => 1, 'yield `ring`' => 1]);
        $this->declaration('Tripwire', 'class Tripwire { function __destruct() { throw new \Exception; } }');
        $grammar->rule('ringDrop', 2, function (): string {
            $body = str_replace('RING', $this->builder->expand('`ring`'), $this->builder->expand('`wayOut`'));
            $trip = $this->declareFresh('trip', 'function NAME($t) {<:if `seldom` $wire = new `Tripwire`;:>'
                . "\n$body\n}");
            return "try { {$this->sunk("$trip(\$t)")}; } catch (\\Exception) {}";
        });
    }

    /** A temporary that is in no cycle until the code that it is lent to puts it in one. */
    private function lateKnots(Grammar $grammar): void
    {
        $this->declaration('Knotter', self::KNOTTER);
        $grammar->add('lateKnot', [
            '(new `Knotter`)[new `Link`];' => 1,
            '`isset empty`((new `Knotter`)[new `Link`]);' => 1,
            '(new `Knotter`)->`offsetGet missing`(new `Link`);' => 1,
            '`v=private` = new `Knotter`; `v``[0] [] ->magic` = new `Link`;' => 2,
            '`v=private` = new `Knotter`; unset(`v`[new `Link`]);' => 1,
        ]);
        $grammar->add('ringDrop', ['`lateKnot`' => 3]);
    }

    private function ringClass(): string
    {
        if ($this->classes !== [] && (count($this->classes) > 2 || $this->random->chance(70))) {
            return $this->random->pick($this->classes);
        }
        $this->builder->expand('`Alive`');
        // A destructor and a weak reference each change how an object is freed. Only the heap shows one with neither.
        [$birth, $death] = $this->random->pick([
            ['<:$this->mark = Alive::mark();:>', '<:function __destruct() { unset(Alive::$marks[$this->mark]); }:>'],
            ['<:Alive::watch($this);:>', ''],
            ['', ''],
        ]);
        return $this->classes[] = $this->declareFresh('Ring', '`final ~` class NAME {<:public $link, $mark;:>'
            . "<:function __construct(public \$n, \$isTied = true) {{$birth}"
            . "<:if (\$isTied) { {$this->knot('$this')} }:>}:><:function __clone() {{$birth}}:>$death"
            . '<:function weight() { return $this->n & 7; }:><:function itself() { return $this; }:>}');
    }

    private function knot(string $variable): string
    {
        return str_replace('SELF', $variable, $this->builder->expand('`knot`'));
    }

    /** A call of a new function or method that returns the ring of the template $ring in one of the ways out. */
    private function function(string $parameters, string $ring, string $arguments): ?string
    {
        if ($this->openFunctions >= self::MAX_OPEN_FUNCTIONS) {
            return null;
        }
        $this->openFunctions++;
        $body = str_replace('RING', $this->builder->expand($ring), $this->builder->expand('`wayOut`'));
        $this->openFunctions--;
        $definition = "(\$t$parameters)<[`~ ~ :object`]> {\n$body\n}";
        $callee = match ($this->random->between(0, 7)) {
            0 => $this->declareFresh('Maker', "class NAME {<:static function make$definition:>}") . '::make',
            1 => '(new ' . $this->declareFresh('Maker', "class NAME {<:function __invoke$definition:>}") . ')',
            default => $this->declareFresh('make', "function NAME$definition"),
        };
        return "$callee(\$t$arguments)";
    }

    private function carried(string $ring): string
    {
        for ($left = $this->random->pick([0, 0, 0, 1, 1, 2]); $left > 0; $left--) {
            $ring = str_replace('RING', Markup::expression(Type::Object, $ring), $this->builder->expand('`carrier`'));
        }
        return Markup::expression(Type::Object, $ring);
    }

    private function sunk(string $ring): string
    {
        return '(' . str_replace('RING', $ring, $this->builder->expand('`sink`')) . ')';
    }
}
