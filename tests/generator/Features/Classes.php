<?php

declare(strict_types=1);

namespace Tracejit\Generator\Features;

use Tracejit\Generator\Program\Feature;
use Tracejit\Generator\Program\Grammar;
use Tracejit\Generator\Program\Hierarchy;
use Tracejit\Generator\Program\Routine;
use Tracejit\Generator\Program\Scope;
use Tracejit\Generator\Program\Type;

/** Declares the Hierarchy, adding each member when code first needs it, and calls its methods. */
final class Classes extends Feature
{
    private ?Hierarchy $hierarchy = null;
    /** @var list<Routine> */
    private array $methods = [];
    /** @var list<Routine> */
    private array $staticMethods = [];
    /** @var array<string, true> the properties and fixed members that are declared */
    private array $declared = [];

    public function register(Grammar $grammar): void
    {
        $builder = $this->builder;
        $this->declaration('Shape', 'interface Shape {}');
        $grammar->rule('class', 1, fn (): string => $this->hierarchy()->any());
        $grammar->add('#object', ['(new `class`(`#int`<[, `#float`]>))' => 1]);
        $grammar->add('receiver', ['`$object`' => 6, '`$pool`[$t `& %` 3]' => 2]);
        $grammar->rule('receiver', 20, static fn (): ?string => $builder->scope->hasThis ? '$this' : null);
        $grammar->add('scope', ['`class`' => 4, '`$object`' => 1]);
        $grammar->rule('scope', 15, fn (): ?string => $builder->scope->inClass ? $builder->expand('`static static self`') : null);
        $this->members($grammar);

        foreach ([Type::Int, Type::Float, Type::String, Type::Bool, Type::Ints, Type::Object] as $type) {
            $grammar->rule($type->value, $type === Type::Int ? 14 : 5, fn (): ?string => $this->call($type));
        }
        $grammar->rule('simple', 10, function (): ?string {
            $call = $this->call(Type::any($this->random));
            return $call === null ? null : "$call;";
        });
        $grammar->add('int', ['`scope`::SCALE' => 2, '`scope`::$`count`' => 2, '`receiver`->`reveal`()' => 2]);
        $grammar->add('@int', ['`scope`::$`count`' => 1]);
        $grammar->add('int', [
            'count(`scope`::$`valueless` ?? [])' => 1,
            '(`scope`::$`valueless``[0] ->n ?->n` ?? `int`)' => 1,
            '(`when` ? count(`scope`::$`valueless` ??= [`int`]) : 0)' => 1,
        ]);
        $grammar->add('bool', ['`isset empty`(`scope`::$`valueless``~ [0] ->n`)' => 1]);
        $grammar->add('string', ['get_class(`object`)' => 1, '`$object`::class' => 1]);
        $grammar->add('bool', ['(`object` instanceof `class`)' => 3, '(`$mixed` instanceof `Shape`)' => 1]);
        $grammar->add('object', ['(new `scope`(`int`))' => 3]);
        $grammar->add('simple', ['if (`when`) `$object` = `#object`;' => 3, '`$object` = `$pool`[`index`];' => 3]);
    }

    public function finish(): void
    {
        $this->builder->declarations += $this->hierarchy?->declarations() ?? [];
    }

    private function hierarchy(): Hierarchy
    {
        if ($this->hierarchy !== null) {
            return $this->hierarchy;
        }
        $builder = $this->builder;
        $this->hierarchy = $hierarchy = new Hierarchy($this->random);
        $builder->expand('`Shape`');
        // Only some hierarchies count their objects: one with a destructor cannot be optimised away.
        $live = $this->random->chance(25) ? $builder->expand('`Census`::$live') : null;
        $birth = $live === null ? '' : "<:$live++;:>";
        foreach ($hierarchy->roots() as $root) {
            $hierarchy->add($root, 'new', $builder->expand(
                "function __construct(public <[`int int ~ int|float` ]>\$n = 0, public <[`float ~` ]>\$w = 0.5"
                . "<[, public readonly int \$id = `1..9`]>) {{$birth}}",
            ));
            if ($live !== null) {
                $hierarchy->add($root, 'clone', $builder->expand("function __clone() {{$birth}}"));
                $hierarchy->add($root, 'destruct', $builder->expand("function __destruct() {<:$live--;:>}"));
            }
        }
        $constantType = $builder->since(80300, $this->random->pick(['', 'int ', 'int|float ']), '');
        foreach ($hierarchy->parents as $class => $parent) {
            if ($parent === null || $this->random->chance(50)) {
                $hierarchy->add($class, 'SCALE', $builder->expand("const {$constantType}SCALE = `#int`;"));
            }
        }
        return $hierarchy;
    }

    private function members(Grammar $grammar): void
    {
        $grammar->add('property:int', ['n' => 3, '`size`' => 2]);
        $grammar->add('property:float', ['w' => 1]);
        $this->member('size', 'public <[`int ?int ~` ]>$size = `0..9`;');
        $this->member('text', 'public <[`string ~` ]>$text = `#string`;');
        $this->member('items', 'public <[`array ~` ]>$items = `#ints`;');
        $this->member('peer', 'public <[`?Shape ~` ]>$peer = null;');
        $this->member('any', 'public $any;');
        $this->member('late', 'public int $late;');
        $this->member('count', 'public static int $count = `0..9`;', inChildren: 'public static int $count = 100;');
        $this->member('valueless', 'public static array $valueless;');
        // A child's own private property must not be the one that its parent's method sees.
        $this->member(
            'reveal',
            'private $secret = `0..9`; function reveal() { return $this->secret++; }',
            inChildren: 'private $secret = `100..200`;<[ function reveal() { return parent::reveal() + $this->secret--; }]>',
        );
        $this->member('guarded', 'public int $guarded = 1;', since84: 'public protected(set) int $guarded = 1;');
        $this->member(
            'hooked',
            'public $hooked = 1;',
            inChildren: '',
            since84: 'public $hooked = 1;',
            inChildrenSince84: 'public $hooked = 2 { <[get => $this->hooked + $this->n; ]>set => $value & 1023; }',
        );
        $this->member('derived', 'public $derived = 2;', since84: 'public $derived { get => $this->n ^ 5; }');
    }

    /** Makes $name a symbol that gives that name, and adds the member to the roots on first use. */
    private function member(
        string $name,
        string $template,
        ?string $inChildren = null,
        ?string $since84 = null,
        ?string $inChildrenSince84 = null,
    ): void {
        $write = function (string $template, ?string $since84): string {
            $code = $this->builder->expand($template);
            return $since84 === null ? $code : $this->builder->since(80400, $this->builder->expand($since84), $code);
        };
        $declare = function () use ($name, $template, $inChildren, $since84, $inChildrenSince84, $write): string {
            $hierarchy = $this->hierarchy();
            if (!isset($this->declared[$name])) {
                $this->declared[$name] = true;
                foreach ($hierarchy->parents as $class => $parent) {
                    if ($parent === null) {
                        $hierarchy->add($class, $name, $write($template, $since84));
                    } elseif ($inChildren !== null && $this->random->chance(50)) {
                        $hierarchy->add($class, $name, $write($inChildren, $inChildrenSince84));
                    }
                }
            }
            return $name;
        };
        $this->builder->grammar->rule($name, 1, $declare);
    }

    private function call(Type $type): ?string
    {
        $builder = $this->builder;
        if ($this->random->chance(20)) {
            $make = fn (): Routine => $this->staticMethods[] = $this->method($type, static: true);
            $method = Routine::find($builder, $this->staticMethods, $type, $make);
            return $method === null ? null : $builder->expand("`scope`::$method->name") . $method->arguments();
        }
        $make = fn (): Routine => $this->methods[] = $this->method($type, static: false);
        $method = Routine::find($builder, $this->methods, $type, $make);
        if ($method === null) {
            return null;
        }
        return $builder->expand(match ($this->random->between(0, 15)) {
            0 => "[`receiver`, '$method->name']",
            1 => "`receiver`->$method->name(...)",
            2, 3, 4 => "`object`->$method->name",
            5, 6 => "`receiver`->{`bool` ? '$method->name' : '" . strtoupper($method->name) . "'}",
            default => "`receiver`->$method->name",
        }) . $method->arguments();
    }

    private function method(Type $type, bool $static): Routine
    {
        $hierarchy = $this->hierarchy();
        $method = new Routine($this->builder, $name = $this->builder->name('m'), $type);
        $head = ($static ? 'static ' : '') . "function $name";
        $hierarchy->share($name, $head . $method->definition($this->scope($method, $static)));
        foreach ($hierarchy->children() as $class) {
            if ($this->random->chance(45)) {
                $this->builder->budget--;
                $scope = $this->scope($method, $static);
                $template = "<:return `$type->value`;:>";
                if ($this->random->chance(50)) {
                    $scope->spend($method->cost);
                    $template = "<:`\$$type->value` = parent::$name{$method->forwarded()};:>$template";
                }
                $hierarchy->add($class, $name, $head . $method->definition($scope, $template));
            }
        }
        return $method;
    }

    private function scope(Routine $method, bool $static): Scope
    {
        $scope = $method->scope();
        $scope->inClass = true;
        $scope->hasThis = !$static;
        return $scope;
    }
}
