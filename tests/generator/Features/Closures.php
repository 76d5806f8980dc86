<?php

declare(strict_types=1);

namespace Tracejit\Generator\Features;

use Tracejit\Generator\Program\Feature;
use Tracejit\Generator\Program\Grammar;
use Tracejit\Generator\Program\Markup;
use Tracejit\Generator\Program\Routine;
use Tracejit\Generator\Program\Type;

final class Closures extends Feature
{
    public function register(Grammar $grammar): void
    {
        $builder = $this->builder;
        foreach ([Type::Int, Type::Float, Type::String, Type::Ints] as $type) {
            $grammar->rule($type->value, $type === Type::Int ? 9 : 3, fn (): ?string => $this->call($type));
        }
        $grammar->rule('callback', 1, static fn (): string => $builder->scope->repeated(
            5,
            static fn (): string => $builder->expression(Type::Int),
        ));
        $this->declaration('adder', 'function adder($step) {<:return function ($x) use (&$step) {'
            . '<:return $x + $step++;:>};:>}');
        $this->declaration('apply', 'function apply(callable $callback, $x) {<:return $callback($x);:>}');
        $this->fixture('add', '`adder`(`#int`)');
        // One body, bound to objects of several classes.
        $this->fixture('peek', 'function () {<:return $this->n + static::SCALE;:>}');

        $this->declaration('Twice', 'final class Twice {<:function of($x) {<:return $x & 1 ? $x : $x ^ 6;:>}'
            . ' static function order($x, $y = 0) {<:return $x % 5 - $y % 5;:>}:>}');

        $grammar->add('ints', [
            'array_map(`bool` ? [new `Twice`, \'of\'] : [`Twice`::class, \'order\'], `ints`)' => 1,
            'array_map(fn (`new:int`, `new:int`) => `callback`, `a=$ints`, `a`)' => 1,
            'array_map(fn (`new:int`) => `callback`, `ints`)' => 5,
            'array_map(`abs(...) \'abs\' intval(...)`, `ints`)' => 1,
            '(array_filter(`ints`, fn (`new:int`) => `callback` & 1) + [0, 1, 2, 3])' => 2,
        ]);
        $grammar->add('map', [
            'array_map(fn (`x=private`) => `bool` ? `x` : `int`, `map`)' => 1,
            'array_filter(`map`, fn (`x=private`) => `bool` || `x`<[, ARRAY_FILTER_USE_KEY]>)' => 1,
        ]);
        $grammar->add('int', [
            '((int) array_reduce(range(`int` & 7, 270), fn ($sum, $x) => $sum + `$x 1 $x*0.5`, 0))' => 1,
            'strlen((string) array_reduce(`ints`, fn ($text, $x) => $x & 1 ? "$text." : 0, 0))' => 1,
            'array_reduce(`ints`, fn (`new:int`, `new:int`) => `callback`, 0)' => 1,
            '`apply`(fn (`new:int`) => `int`, `int`)' => 2,
            '`apply`(`bool` ? `add` : `abs(...) \'abs\'`, `int`)' => 1,
            '`add`(`int`)' => 1,
            'call_user_func(`add`, `int`)' => 1,
        ]);
        $grammar->add('simple', [
            'if (count(`a=$ints`) < 12) `usort uasort`(`a`, fn (`x=private`, `y=private`) => `x` % `m=3..9` <=> `y` % `m`);' => 2,
            'if (count(`a=$ints`) < 12) usort(`a`, `when` ? fn ($x, $y) => $x % 3 `- <=> >` $y % 3 ?: 1 : [`Twice`::class, \'order\']);' => 1,
            '`v=private` = `ints`; array_walk(`v`, function (&$x, $key) use (&`a=$int`) { $x ^= `a`++; }); `@ints` = `v`;' => 1,
            '`@int` = `peek`->call(`object`);' => 1,
            '`v=private` = `object`; `@int` = \Closure::bind(`peek`, `v`, `v`)();' => 1,
        ]);
        $grammar->rule('int', 1, static function () use ($builder): string {
            [$value, $callee] = [$builder->expand('`int`'), $builder->expand('`add`')];
            return $builder->since(80500, "($value |> $callee)", "$callee($value)");
        });
    }

    private function call(Type $type): ?string
    {
        $host = $this->builder->scope->host();
        $literal = null;
        $closure = Routine::find($this->builder, $host->closures, $type, function () use ($type, &$literal): Routine {
            $closure = new Routine($this->builder, $this->builder->name('$closure'), $type);
            $literal = $this->literal($closure);
            return $closure;
        });
        if ($closure === null) {
            return null;
        }
        if ($literal !== null && $this->random->chance(35)) {
            return "($literal){$closure->arguments()}";
        }
        if ($literal !== null) {
            $host->prologue[$closure->name] = "$closure->name = $literal;";
            $host->closures[] = $closure;
        }
        return $closure->name . $closure->arguments();
    }

    private function literal(Routine $closure): string
    {
        $parent = $this->builder->scope->host();
        $scope = $closure->scope($parent);
        $static = $this->random->chance(20) ? 'static ' : '';
        $scope->hasThis = $parent->hasThis && $static === '';
        $scope->inClass = $parent->inClass;
        $scope->isArrow = $this->random->chance(45);
        if ($scope->isArrow) {
            $body = $closure->body($scope, "`{$closure->returns->value}`");
            return "{$static}fn {$closure->parameters()}{$closure->returnHint()} => $body";
        }
        $body = $closure->body($scope);
        $captures = implode('', array_map(static fn (string $name): string => Markup::optional("$name, "), $scope->captures));
        $use = $captures === '' ? '' : Markup::optional(" use ($captures)");
        return "{$static}function {$closure->parameters()}$use{$closure->returnHint()} {{$body}}";
    }
}
