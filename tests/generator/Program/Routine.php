<?php

declare(strict_types=1);

namespace Tracejit\Generator\Program;

/**
 * The signature of a function, method or closure, which writes its bodies and its argument lists.
 *
 * A feature offers a routine to callers only once all its bodies are written, so calls form no cycle.
 */
final class Routine
{
    private const MAX_COST = 60;
    private const MAX_OPEN_SCOPES = 4;

    /** That of its dearest body. */
    public int $cost = 1;

    /** @var list<Parameter> those after `$t` */
    private array $parameters = [];
    private ?string $rest = null;
    private string $returnHint = '';

    public function __construct(
        private readonly Builder $builder,
        public readonly string $name,
        public readonly Type $returns,
    ) {
        $random = $builder->random;
        $typed = $random->pick([0, 60, 100]);
        $defaults = false;
        for ($left = $random->between(0, 3); $left > 0; $left--) {
            $type = Type::any($random);
            $hint = $random->chance($typed) ? self::hint($builder, $type) : '';
            $defaults = $defaults || $random->chance(20);
            $default = $defaults ? $builder->expand("`#$type->value`") : null;
            $name = $builder->variables->fresh($type);
            $this->parameters[] = new Parameter($name, $type, $hint, $random->chance(15), $default);
        }
        if ($random->chance(8)) {
            $this->rest = $builder->variables->fresh(Type::Ints);
        }
        if ($random->chance($typed)) {
            $this->returnHint = Markup::optional(': ' . self::hint($builder, $returns));
        }
    }

    /**
     * Picks a routine that the current scope can afford to call, or has a new one made.
     *
     * @param list<self> $known
     * @param \Closure(): self $make
     */
    public static function find(Builder $builder, array $known, Type $returns, \Closure $make): ?self
    {
        $room = $builder->scope->room();
        $fits = array_values(array_filter(
            $known,
            static fn (self $routine): bool => $routine->returns === $returns && $routine->cost <= $room,
        ));
        $mayMake = $builder->budget > 0 && $room > 2 && $builder->openScopes < self::MAX_OPEN_SCOPES;
        if ($mayMake && ($fits === [] || $builder->random->chance(30))) {
            $builder->budget -= 2;
            return $make();
        }
        return $fits === [] ? null : $builder->random->pick($fits);
    }

    /** A scope for one body, within what the code that is about to call it can afford. */
    public function scope(?Scope $parent = null): Scope
    {
        $scope = new Scope(min(self::MAX_COST, $this->builder->scope->room()), $parent);
        $scope->returns = $this->returns;
        foreach ($this->parameters as $parameter) {
            $scope->variables[$parameter->name] = $parameter->type;
        }
        return $scope;
    }

    public function parameters(): string
    {
        $list = implode('', array_map(static fn (Parameter $p): string => $p->declaration(), $this->parameters));
        return "(\$t$list" . ($this->rest === null ? '' : Markup::optional(", ...$this->rest")) . ')';
    }

    public function returnHint(): string
    {
        return $this->returnHint;
    }

    /** The statements between the braces. Many bodies are one `return`, to be worth inlining. */
    public function body(Scope $scope, ?string $template = null): string
    {
        $builder = $this->builder;
        $template ??= ($builder->random->chance(45) ? '' : '`block`') . "<:return `{$this->returns->value}`;:>";
        if ($this->rest !== null && !$scope->isArrow) {
            $template = "<:foreach ($this->rest as \$extra) `\$int` ^= \$extra;:>$template";
        }
        $code = $builder->within($scope, static fn (): string => $builder->expand($template));
        $this->cost = max($this->cost, $scope->cost);
        return $scope->prologue() . $code;
    }

    /** Parameters, return type and body. */
    public function definition(Scope $scope, ?string $template = null): string
    {
        return "{$this->parameters()}$this->returnHint {{$this->body($scope, $template)}}";
    }

    /** The parenthesised arguments of one call. */
    public function arguments(): string
    {
        $builder = $this->builder;
        $random = $builder->random;
        $builder->scope->spend($this->cost);
        $template = '';
        $byName = [];
        $named = false;
        foreach ($this->parameters as $parameter) {
            $named = $named || $random->chance(6);
            $value = $parameter->byReference ? "`@{$parameter->type->value}`" : "`argument:{$parameter->type->value}`";
            if ($parameter->default !== null && $random->chance(50)) {
                $named = true;
            } elseif ($named) {
                $byName[] = '<[, ' . substr($parameter->name, 1) . ": $value]>";
            } else {
                $template .= "<[, $value]>";
            }
        }
        if (!$named && $random->chance($this->rest === null ? 6 : 85)) {
            $template .= $random->pick(['<[, `int`]>', '<[, `int`, `int`]>', '<[, ...[`int`, `int`]]>']);
        }
        $arguments = $builder->expand('$t' . $template . implode('', $random->shuffled($byName)));
        // Opcache miscompiles `f(g(...))` when it inlines an empty f, and does not inline a call that unpacks.
        return "($arguments" . ($byName === [] && str_contains($arguments, '(...)') ? ', ...[])' : ')');
    }

    /** The arguments that pass this routine's own parameters on. */
    public function forwarded(): string
    {
        $names = array_map(static fn (Parameter $p): string => Markup::optional(", $p->name"), $this->parameters);
        return '($t' . implode('', $names) . ')';
    }

    private static function hint(Builder $builder, Type $type): string
    {
        return str_replace('Shape', $type === Type::Object ? $builder->expand('`Shape`') : '', $type->hint($builder->random));
    }
}
