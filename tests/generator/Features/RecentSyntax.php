<?php

declare(strict_types=1);

namespace Tracejit\Generator\Features;

use Tracejit\Generator\Program\Feature;
use Tracejit\Generator\Program\Grammar;

/** What PHP 8.3 and later add to the language and to the built-ins. An older PHP gets a plain stand-in. */
final class RecentSyntax extends Feature
{
    public function register(Grammar $grammar): void
    {
        $this->since83($grammar);
        $this->since84($grammar);
        $this->addSince(80500, 'int', 1, ['(`array_first array_last`(`a=ints`) ?? 0)' => 'count(`a`)']);
    }

    private function since83(Grammar $grammar): void
    {
        $this->addSince(80300, 'constantType', 1, ['`int ?int int|string mixed`' => '']);
        $this->declaration('Sizes', 'class Sizes {<:const `constantType` SMALL = `0..9`;:>'
            . '<:const `constantType` LARGE = self::SMALL + `10..99`;:><:private const HIDDEN = 3;:>}');
        $this->addSince(80300, 'restamp', 1, ['$this->n = $this->n + 1;' => '']);
        $this->declaration('Stamp', 'readonly class Stamp {<:function __construct(public int $n) {}:>'
            . '<:function __clone() {<:`restamp`:>}:>}');
        $this->fixture('stamp', 'new `Stamp`(`0..9`)');
        $this->addSince(80300, 'firstSeen', 1, ['$value' => '1']);
        $this->declaration('remember', 'function remember(int $value) {<:static $first = `firstSeen`;:>'
            . '<:return $first++;:>}');

        $grammar->add('constantName', [
            '(`bool` ? "SMALL" : "LARGE")' => 3, '(`when` ? "`HIDDEN NONE class`" : "SMALL")' => 1,
        ]);
        $grammar->add('int', ['`Sizes`::`SMALL LARGE`' => 1, '(clone `stamp`)->n' => 1, '`remember`($t)' => 1]);
        $grammar->add('simple', ['`stamp` = clone `stamp`;' => 1]);
        $this->addSince(80300, 'int', 1, [
            '`Sizes`::{`a=constantName`}' => 'constant(Sizes::class . "::" . `a`)',
            '(new readonly class (`a=int`) { function __construct(public mixed $n) {} })->n' => '`a`',
        ]);
        $this->addSince(80300, 'string', 1, ['`str_increment str_decrement`("b" . ($t & 63))' => '"b$t"']);
        $this->addSince(80300, 'bool', 1, ['json_validate((string) `a=scalar`)' => 'is_numeric(`a`)']);
    }

    private function since84(Grammar $grammar): void
    {
        $this->addSince(80400, 'gaugeLevel', 1, [
            'public int $level = 1 { set => $value & 255; }' => 'public int $level = 1;',
            'public $level = 1 { get => $this->level + 1; }' => 'public $level = 1;',
            'public $level { get => $this->raw ^ 1; set { $this->raw = (int) $value; } }' => 'public $level = 1;',
            'public int $level = 1 { set(int|float $new) { `effect` $this->level = (int) $new; } }'
                => 'public int $level = 1;',
            'public $level = 1 { get { if ($this->raw++ % 41 === 40) throw new \Exception; return $this->level; } }'
                => 'public $level = 1;',
        ]);
        $this->addSince(80400, 'gaugeMembers', 1, [
            '<:public `private protected`(set) int $ticks = 0;:><:public array $log = [0] { &get => $this->log; }:>'
                => '<:public int $ticks = 0;:><:public array $log = [0];:>',
        ]);
        $this->addSince(80400, 'deprecation', 1, ['#[\Deprecated] ' => '']);
        $this->declaration('Gauge', 'class Gauge {<:public $raw = 0;:><:`gaugeLevel`:>`gaugeMembers`'
            . '<:function tick() { return ++$this->ticks; }:><:`deprecation`function old() { return 1; }:>}');
        $this->addSince(80400, 'fineMembers', 1, [
            'public array $log = [1] { &get { $this->raw++; return $this->log; } }' => '',
            '#[\Override] function tick() { return parent::tick() + $this->level; }' => '',
        ]);
        $this->declaration('FineGauge', 'class FineGauge extends `Gauge` {<:`fineMembers`:>}');
        $this->fixture('gauge', 'new `Gauge`');

        $grammar->add('int', [
            '`gauge`->`level level ticks tick() log[0]`' => 4, '(`when` ? `gauge`->old() : `int`)' => 1,
        ]);
        $grammar->add('bool', ['`isset empty`(`gauge`->level)' => 1]);
        $grammar->add('simple', [
            '`gauge`->level `= += ^= ??=` `argument:int`;' => 2,
            '`gauge`->level`++ --`;' => 1,
            '`gauge`->log[$t & 3] = `int`;' => 1,
            'if (`when`) `gauge`->ticks`++ =1`;' => 1,
            'if (`when`) `gauge` = new `FineGauge`;' => 1,
            'if (`when`) foreach (`gauge` as `k=private` => `v=private`) echo `k`, serialize(`v`);' => 1,
        ]);
        $this->addSince(80400, 'int', 1, [
            'new `Gauge`()->`a=level tick()`' => '(new Gauge())->`a`',
            '(`array_find array_find_key`(`a=ints`, fn ($x) => $x > $t % 9) ?? 0)' => 'count(`a`)',
        ]);
        $this->addSince(80400, 'bool', 1, ['`array_any array_all`(`a=ints`, fn ($x, $key) => $x > $key)' => '(!`a`)']);
        $this->addSince(80400, 'float', 1, ['fpow(`a=float`, 2)' => 'pow(`a`, 2)']);
    }
}
