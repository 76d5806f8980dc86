<?php

declare(strict_types=1);

namespace Tracejit\Generator\Features;

use Tracejit\Generator\Program\Feature;
use Tracejit\Generator\Program\Grammar;

/** Objects on which plain-looking syntax runs other code. */
final class Overloading extends Feature
{
    public function register(Grammar $grammar): void
    {
        $this->declaration('Magic', 'class Magic {<:public $real = 1;:><:private $data = ["a" => 1];:>'
            . '<:function __get($name) {<:`effect`:><:return $this->data[$name] ?? strlen($name);:>}:>'
            . '<:function __set($name, $value) {<:$this->data[$name] = $value;:>}:>'
            . '<:function __isset($name)<[: bool]> { return isset($this->data[$name]); }:>'
            . '<:function __unset($name) { unset($this->data[$name]); }:>'
            . '<:function __call($name, $arguments) { return $arguments[0] + strlen($name); }:>'
            . '<:static function __callStatic($name, $arguments) { return count($arguments); }:>'
            . '<:function __invoke($x) { return $x ^ $this->real; }:>'
            . '<:function __toString(): string {<:`effect`:><:return "magic" . count($this->data);:>}:>}');
        $this->declaration('Bag', 'class Bag implements \ArrayAccess, \Countable, \IteratorAggregate {'
            . '<:private $data = `#ints`;:>'
            . '<:function offsetGet($key): mixed {<:`effect`:><:return $this->data[$key] ?? 0;:>}:>'
            . '<:function offsetSet($key, $value): void { $this->data[$key ?? 0] = $value; }:>'
            . '<:function offsetExists($key): bool { return isset($this->data[$key]); }:>'
            . '<:function offsetUnset($key): void { unset($this->data[$key]); }:>'
            . '<:function count(): int { return count($this->data); }:>'
            . '<:function getIterator(): \Iterator { return new \ArrayIterator($this->data); }:>}');
        $this->declaration('Cursor', '`final ~` class Cursor implements \Iterator {<:private $at = 0;:>'
            . '<:function __construct(private array $list) {}:>'
            . '<:function rewind(): void { $this->at = 0; }:>'
            . '<:function valid(): bool {<[`effect`]><:return $this->at < count($this->list);:>}:>'
            . '<:function next(): void {<[`effect`]><:$this->at++;:>}:>'
            . '<:function key(): mixed {<[`effect`]><:return $this->at;:>}:>'
            . '<:function current(): mixed {<[`effect`]><:return $this->list[$this->at] ?? 0;:>}:>}');
        $this->fixture('record', '(object) ["a" => `#int`]');
        $this->fixture('magic', 'new `Magic`');
        $this->fixture('bag', 'new `Bag`');
        $this->fixture('fixed', '\SplFixedArray::fromArray([1, 2, 3, `#int`])');
        $this->fixture('wrapped', 'new \ArrayObject(`#ints`)');
        $grammar->add('container', ['`bag`' => 3, '`fixed`' => 4, '`wrapped`' => 1]);

        $grammar->add('int', [
            '`magic`->`a b real`' => 3,
            '(`magic`->`a b` ?? `int`)' => 1,
            '`magic`->missing(`int`)' => 1,
            '`Magic`::missing(`int`)' => 1,
            '`magic`(`int`)' => 1,
            '`magic`->{`when` ? "a" : "b"}' => 1,
            'call_user_func_array([`magic`, "`missing __invoke`"], `when` ? [`int`, 1] : [`int`])' => 1,
            '(`when` ? "abs" : [`Magic`::class, "missing"])(`int`)' => 1,
            '`container`[`index`]' => 5,
            '(`when` ? `container` : `$ints`)[`index`]' => 1,
            'count(`container`)' => 1,
            '`record`->a' => 2,
            '(`magic`->{`when` ? "b" : "real"} ?? `int`)' => 1,
            '(`record`->`a b` ?? `int`)' => 2,
        ]);
        $grammar->add('string', ['(`short` . `magic`)' => 2]);
        $grammar->add('bool', ['`isset empty`(`magic`->`a b real`)' => 1, '`isset empty`(`container`[`int` & 7])' => 2]);
        $grammar->add('simple', [
            '`magic`->`a b real` `= += ^=` `int`;' => 3,
            '`magic`->`a real``++ --`;' => 1,
            'if (`when`) unset(`magic`->`a real`);' => 1,
            '`container`[`index`] `= = += ??=` `int`;' => 5,
            'if (`when`) unset(`container`[`index`]);' => 1,
            '`record`->`a b` `= = +=` `int`;' => 3,
            'if (`when`) { `@mixed` = (array) `record`; unset(`record`->b); }' => 1,
        ]);
        $grammar->add('compound', [
            '`n=private` = 0; foreach (`container` as `new:int`) { if (++`n` > 8) break;`loop`}' => 2,
            'foreach (new `Cursor`(`ints`) as <[`new:int` => ]>`new:int`) {`loop`}' => 3,
        ]);
    }
}
