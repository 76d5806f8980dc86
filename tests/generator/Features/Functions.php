<?php

declare(strict_types=1);

namespace Tracejit\Generator\Features;

use Tracejit\Generator\Program\Feature;
use Tracejit\Generator\Program\Grammar;
use Tracejit\Generator\Program\Routine;
use Tracejit\Generator\Program\Type;

final class Functions extends Feature
{
    /** @var list<Routine> */
    private array $functions = [];

    public function register(Grammar $grammar): void
    {
        foreach ([Type::Int, Type::Float, Type::String, Type::Bool, Type::Ints, Type::Object, Type::Mixed] as $type) {
            $grammar->rule($type->value, $type === Type::Int ? 14 : 5, fn (): ?string => $this->call($type));
        }
        $grammar->rule('simple', 8, function (): ?string {
            $call = $this->call(Type::any($this->random));
            return $call === null ? null : "$call;";
        });
        $grammar->rule('int', 3, $this->recursion(...));
        $grammar->rule('int', 3, $this->chain(...));
        $this->declaration('gather', 'function gather($first, ...$rest) {<:$rest[] = $first;:>return count($rest);}');
        $this->declaration('second', 'function second($first = 0, $second = 1) { return $second; }');
        $grammar->add('int', [
            '`gather`(`mixed`<[, `mixed`]><[, `mixed`]>)' => 2,
            '`gather`(`int`, ...(`when` ? `ints` : [`mixed`<[, `mixed`]>]))' => 1,
            '`second`(...[`mixed`, `int`])' => 1,
            'call_user_func_array(`second`(...), [`mixed`<[, `int`]>])' => 1,
            '`second`(...array_slice([`mixed`, `int`, `mixed`], 0, $t % 4))' => 1,
            '($t % `2..5` ? `second`(...) : `gather`(...))(`int`, ...array_slice([`int`, `mixed`], 0, $t % 3))' => 1,
        ]);
    }

    private function call(Type $type): ?string
    {
        $function = Routine::find($this->builder, $this->functions, $type, function () use ($type): Routine {
            $function = new Routine($this->builder, $this->builder->name('f'), $type);
            $definition = $function->definition($function->scope());
            $this->builder->declarations[$function->name] = "function $function->name$definition";
            return $this->functions[] = $function;
        });
        if ($function === null) {
            return null;
        }
        $callee = match ($this->random->between(0, 19)) {
            0 => "$function->name(...)",
            1 => "($function->name::class)",
            default => $function->name,
        };
        return $callee . $function->arguments();
    }

    /** The depth is a parameter of its own that the body cannot pick. */
    private function recursion(): ?string
    {
        $builder = $this->builder;
        if ($builder->budget <= 0 || $builder->scope->room() < 40 || $builder->openScopes > 2) {
            return null;
        }
        $function = new Routine($builder, $name = $builder->name('recurse'), Type::Int);
        $call = static fn (int $step): string => "$name(\$t, \$depth - $step, `int`)";
        $scope = $function->scope();
        $scope->variables = ['$carried' => Type::Int];
        $scope->counters[] = '$depth';
        $scope->trips = 8;
        $template = 'if ($depth <= 0) return `int`;`block`' . $this->random->pick([
            "<:return {$call(1)};:>",
            "<:return (`int` + {$call(1)}) % 1000003;:>",
            "<:return {$call(1)} ^ {$call(2)};:>",
            "<:`\$int` = {$call(1)};:>`block`<:return `int`;:>",
        ]);
        $body = $builder->within($scope, static fn (): string => $builder->expand($template));
        $builder->declarations[$name] = "function $name(\$t, int \$depth, \$carried) {{$scope->prologue()}\n$body}";
        $builder->scope->spend($scope->cost);
        return $builder->expand("$name(\$t, \$t % `3..5`, `int`)");
    }

    /** Tiny callees several deep, so that an exit in the last has many inlined frames to rebuild. */
    private function chain(): ?string
    {
        $builder = $this->builder;
        if ($builder->budget <= 0 || $builder->scope->room() < 10 || $builder->openScopes > 2) {
            return null;
        }
        $builder->budget -= 4;
        $inner = null;
        for ($levels = $this->random->between(2, 4); $levels > 0; $levels--) {
            $function = new Routine($builder, $builder->name('f'), Type::Int);
            $scope = $function->scope();
            $template = $inner === null
                ? '<:if (`when`) {`block`}:><:return `int`;:>'
                : "<:return `leaf:int` `+ - ^` $inner->name{$builder->within($scope, $inner->arguments(...))};:>";
            $builder->declarations[$function->name] = "function $function->name{$function->definition($scope, $template)}";
            $this->functions[] = $inner = $function;
        }
        return $inner->name . $inner->arguments();
    }
}
