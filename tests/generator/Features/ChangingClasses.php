<?php

declare(strict_types=1);

namespace Tracejit\Generator\Features;

use Tracejit\Generator\Program\Feature;
use Tracejit\Generator\Program\Grammar;
use Tracejit\Generator\Program\Unit;

/**
 * Classes whose layout, members, parent, trait or interface depend on the request. Every variant has a constructor,
 * `$value`, `weigh()`, `STEP`, `$total` and `scale()`.
 */
final class ChangingClasses extends Feature
{
    private const MOST_CLASSES = 4;

    /** @var list<string> */
    private array $classes = [];

    public function register(Grammar $grammar): void
    {
        $this->members($grammar);
        $grammar->rule('namedClass', 1, $this->namedClass(...));
        $grammar->rule('changingParent', 1, fn (): string => $this->declare('Base', 'class NAME {`classMembers`}', 2));
        $this->declareOnce('Mood', 'enum NAME: int { `enumCases` const FIRST = self::`A B`; }');
        $this->declareOnce('Marker', 'interface NAME { const MARK = `constantValue`; }');
        $grammar->add('enumCases', [
            'case A = 0; case B = 1;' => 1, 'case B = 0; case A = 1;' => 1, 'case C = 0; case A = 1; case B = 7;' => 1,
        ]);
        $grammar->add('changingClass', ['`namedClass`' => 3]);
        $this->fixture('visitor', 'null');

        $grammar->add('bound', [
            '(new `changingClass`(ARGUMENT))->`value value weigh(3) weigh(4)`' => 8,
            '(new `changingClass`(2))->weigh(ARGUMENT)' => 3,
            '`changingClass`::scale(ARGUMENT)' => 3,
            '(ARGUMENT + `changingClass`::`STEP STEP $total $total++`)' => 4,
            '(int) (new `changingClass`(ARGUMENT) instanceof `anyType`)' => 2,
            '(int) `method_exists property_exists`(new `changingClass`(ARGUMENT), "`weigh value pad`")' => 1,
            '(ARGUMENT + `Mood`::`A B FIRST`->value)' => 1,
            '(int) (`Mood`::from((int) ARGUMENT & 1) === Mood::A)' => 1,
            '(ARGUMENT + `Marker`::MARK)' => 1,
        ]);
        $grammar->add('anyType', ['`changingClass`' => 3, '`Marker`' => 1, '\Countable' => 1]);
        $grammar->add('simple', [
            '`visitor` ??= new `changingClass`($t);<:`visitor`->value `= += ^=` `int` & 255;:>'
                . '<:`@int` = `visitor`->`value weigh($t)`;:>' => 8,
            'if (`bool`) `visitor` = new `changingClass`(`int`);' => 3,
            'if (`when`) echo serialize(new `changingClass`($t));' => 2,
        ]);
    }

    private function members(Grammar $grammar): void
    {
        $grammar->add('classMembers', [
            '`padding` `valueMember` `extraMember` `weighMember` const STEP = `stepValue`;'
                . ' public static `~ int` $total = `0..9`; function __construct($n) { $this->value = $n; }'
                . ' static function scale($x) { return $x `+ - *` `static self`::STEP; }' => 1,
        ]);
        $grammar->add('classOpening', [
            '{' => 2, 'implements `Marker` {' => 1, 'implements \Countable { function count(): int { return 1; }' => 1,
        ]);
        $grammar->add('padding', [
            '' => 2, '<[public $pad = `#mixed`;]>' => 2, '<[private $pad = [], $more = 1;]>' => 1,
        ]);
        $grammar->add('extraMember', [
            '' => 4,
            '<[protected $last = `changingConstant`;]>' => 1,
            '<[function __destruct() { self::$total++; }]>' => 1,
        ]);
        $grammar->add('valueMember', [
            'public `~ ~ int float ?int int|float` $value = 0;' => 8,
            'private $kept = 0; function __get($name) { return $this->kept; }'
                . ' function __set($name, $new) { $this->kept = $new; }' => 1,
        ]);
        $this->addSince(80400, 'valueMember', 1, [
            'public $value = 0 { get => $this->value + 1; }' => 'public $value = 0;',
        ]);
        $grammar->add('weighMember', [
            'function weigh($x) { return $x `+ - *` $this->value; }' => 5,
            'function weigh($x) { return $x + `static self`::`STEP $total`; }' => 3,
            'function weigh($x) { return `changingFunction`($x); }' => 1,
            'function __call($name, $arguments) { return $arguments[0] + `1..9`; }' => 1,
        ]);
        $grammar->add('stepValue', ['`constantValue`' => 4, '`changingConstant` + 1' => 1]);
        $grammar->add('childMembers', [
            '' => 2,
            '<[private $own = `1..9`;]> function weigh($x) { return parent::weigh($x) + ($this->own ?? 0); }' => 3,
            'public $extra = 1; const STEP = `parent::STEP+1 5`;' => 2,
            'public $extra = 2; function __construct($n) { parent::__construct($n);'
                . ' $this->extra += $this->value; }' => 1,
        ]);
    }

    private function namedClass(): string
    {
        if ($this->classes !== [] && (count($this->classes) >= self::MOST_CLASSES || $this->random->chance(65))) {
            return $this->random->pick($this->classes);
        }
        return $this->classes[] = match ($this->random->between(0, 6)) {
            0, 1 => $this->declare('Changing', '`final ~` class NAME `classOpening` `classMembers`}', 2),
            2, 3, 4 => $this->child(),
            5 => $this->withTrait(),
            6 => $this->declare('Alias', 'class OfNAME {`classMembers`} class_alias(OfNAME::class, NAME::class);', 2),
        };
    }

    /** Often the child's file stays in the cache while its parent changes under it. */
    private function child(): string
    {
        $parent = $this->classes[] = $this->builder->expand('`changingParent`');
        return $this->declare('Child', "class NAME extends $parent {`childMembers`}", 1);
    }

    private function withTrait(): string
    {
        $trait = $this->declare('Mixin', 'trait NAME {`classMembers`}', 2);
        return $this->declare('User', "class NAME { <[public \$first = 1; ]>use $trait; }", 1);
    }

    /** Makes $name a symbol for a class of that name. */
    private function declareOnce(string $name, string $template): void
    {
        $isDeclared = false;
        $this->builder->grammar->rule($name, 1, function () use ($name, $template, &$isDeclared): string {
            if (!$isDeclared) {
                $isDeclared = true;
                $this->load($name, $template, $this->random->between(2, 3));
            }
            return $name;
        });
    }

    /** Declares a class with a new name and at least $fewest variants, and gives that name. */
    private function declare(string $prefix, string $template, int $fewest): string
    {
        $name = $this->builder->name($prefix);
        $this->load($name, $template, $fewest + $this->random->pick([0, 0, 1]));
        return $name;
    }

    private function load(string $name, string $template, int $count): void
    {
        $variants = [];
        while (count($variants) < $count) {
            $variants[] = Unit::quote($this->builder->expand(str_replace('NAME', $name, $template)));
        }
        $unit = new Unit($this->builder, $variants);
        $this->random->chance(50) ? $unit->autoload($name) : $unit->loadAtStart();
    }
}
