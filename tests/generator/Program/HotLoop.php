<?php

declare(strict_types=1);

namespace Tracejit\Generator\Program;

/** The outermost loop, which counts `$t` well past the JIT's thresholds and survives exceptions. */
final class HotLoop
{
    private readonly string $passes;

    public function __construct(private readonly Builder $builder)
    {
        $this->passes = Markup::count($builder->random->between(60, 110));
    }

    public function write(): string
    {
        return match ($this->builder->random->between(0, 9)) {
            0, 1, 2 => $this->atTopLevel(),
            3, 4 => $this->aroundFunction(),
            default => $this->inFunction(),
        };
    }

    private function atTopLevel(): string
    {
        $this->builder->top->cost = 1;
        return $this->loop();
    }

    private function inFunction(): string
    {
        $builder = $this->builder;
        $name = $this->declare('', fn (): string => $this->loop() . $builder->expand('`state`'));
        // A second call enters finished code with fresh variables.
        return $builder->expand("<:$name();:>" . ($builder->random->chance(30) ? "<:$name();:>" : ''));
    }

    /** The function gets hot by being called, and all its variables die on each return. */
    private function aroundFunction(): string
    {
        $builder = $this->builder;
        $name = $this->declare('$t', fn (): string => $this->statements(false) . $builder->expand('`sample`'));
        return $builder->expand("<:for (\$t = 0; \$t < $this->passes; \$t++) {"
            . "<:try {<:$name(\$t);:>} catch (\\Throwable \$e) {`report`}:>}:>");
    }

    /** @param \Closure(): string $write */
    private function declare(string $parameters, \Closure $write): string
    {
        $builder = $this->builder;
        $name = $builder->name('main');
        $scope = new Scope($builder->top->costLimit);
        $body = $builder->within($scope, $write);
        $builder->declarations[$name] = "function $name($parameters) {{$scope->prologue()}$body}";
        return $name;
    }

    private function loop(): string
    {
        $builder = $this->builder;
        $catchInside = $builder->random->chance(50);
        $builder->scope->breakable = [];
        $body = $this->statements($catchInside) . $builder->expand('`sample`');
        $header = "for (\$t = 0; \$t < $this->passes; \$t++)";
        if ($catchInside) {
            return Markup::statement("$header {{$body}}");
        }
        // The hot loop itself has no `try`: the outer one restarts it after the pass that threw.
        return $builder->expand("<:$header {<:try {<:for (; \$t < $this->passes; \$t++) {{$body}}:>}"
            . ' catch (\Throwable $e) {`report``recover`}:>}:>');
    }

    private function statements(bool $catch): string
    {
        $code = '';
        while ($this->builder->budget > 0) {
            $block = $this->builder->block(2, 6);
            $code .= $catch
                ? $this->builder->expand("<:try {{$block}} catch (\\Throwable \$e) {`report``recover`}:>")
                : $block;
        }
        return $code;
    }
}
