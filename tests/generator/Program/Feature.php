<?php

declare(strict_types=1);

namespace Tracejit\Generator\Program;

/**
 * A family of productions. Each must keep programs
 *  - terminating: loops count with a variable that nothing else writes, and calls form no cycle;
 *  - small: see Type, and no production may double a string or an array;
 *  - deterministic: nothing shows an object's id (as var_dump does), an address or the time.
 */
abstract class Feature
{
    protected readonly Random $random;

    final public function __construct(protected readonly Builder $builder)
    {
        $this->random = $builder->random;
    }

    abstract public function register(Grammar $grammar): void;

    /** Declares what could not be written until all of its uses were known. */
    public function finish(): void
    {
    }

    /** Makes $name a symbol that gives that name, and declares it on first use. */
    final protected function declaration(string $name, string $template, ?string $finalCheck = null): void
    {
        $builder = $this->builder;
        $builder->grammar->rule($name, 1, static function () use ($builder, $name, $template, $finalCheck): string {
            if (!isset($builder->declarations[$name])) {
                $builder->declarations[$name] = $builder->expand($template);
                if ($finalCheck !== null) {
                    $builder->finalChecks[] = $finalCheck;
                }
            }
            return $name;
        });
    }

    /** Makes $name a symbol that gives a variable, which each scope that uses it initialises. */
    final protected function fixture(string $name, string $template): void
    {
        $builder = $this->builder;
        $builder->grammar->rule($name, 1, static function () use ($builder, $name, $template): string {
            $builder->scope->host()->prologue["\$$name"] ??= $builder->expand("\$$name = $template;");
            return "\$$name";
        });
    }
}
