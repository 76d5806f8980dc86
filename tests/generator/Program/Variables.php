<?php

declare(strict_types=1);

namespace Tracejit\Generator\Program;

/** Picks variables, and declares them on first use so that a program has none it does not need. */
final class Variables
{
    /** Statics outlive the heap check, so they hold nothing whose size could depend on the JIT. */
    private const STATIC_TYPES = [Type::Int, Type::Float];

    public function __construct(private readonly Builder $builder)
    {
    }

    /** A writable variable of the scope. */
    public function pick(Scope $scope, Type $type, bool $lasting = false): string
    {
        $known = array_keys($lasting ? $scope->variables : $scope->variables + $scope->temporaries, $type, true);
        // Few variables mean that statements depend on each other.
        $wanted = $type === Type::Int && $scope->costLimit > 100 ? 4 : 2;
        if ($known !== [] && (count($known) >= $wanted || $this->builder->random->chance(85))) {
            return $this->builder->random->pick($known);
        }
        $name = $this->declare($scope, $type);
        $scope->variables[$name] = $type;
        return $name;
    }

    public function fresh(Type $type): string
    {
        return $this->builder->name('$' . $type->value);
    }

    private function declare(Scope $scope, Type $type): string
    {
        $builder = $this->builder;
        $random = $builder->random;
        if ($scope->parent !== null && ($scope->isArrow || $random->chance(70))) {
            $name = $this->pick($scope->parent, $type, lasting: true);
            $scope->captures[$name] ??= ($random->chance(50) ? '&' : '') . $name;
            return $name;
        }
        $inFunction = $scope !== $builder->top;
        if ($inFunction && $scope->parent === null && $random->chance($builder->sharing)) {
            $name = $this->pick($builder->top, $type, lasting: true);
            $scope->prologue[$name] = "global $name;";
            return $name;
        }
        $name = $this->fresh($type);
        $static = $inFunction && in_array($type, self::STATIC_TYPES, true) && $random->chance($builder->sharing);
        $value = $builder->expand($static ? "`#$type->value`" : "`initial:$type->value`");
        $scope->prologue[$name] = ($static ? 'static ' : '') . "$name = $value;";
        return $name;
    }
}
