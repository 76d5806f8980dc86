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

    /**
     * Adds templates that need a PHP of at least $version.
     *
     * @param array<string, string> $templates what an older PHP gets instead, by template. Holes are filled in both,
     *     so the rest of the program is the same on every version.
     */
    final protected function addSince(int $version, string $symbol, int $weight, array $templates): void
    {
        $builder = $this->builder;
        foreach ($templates as $template => $otherwise) {
            $builder->grammar->rule($symbol, $weight, static function () use ($builder, $version, $template, $otherwise): string {
                // One expansion lets the second template use the holes that the first has named.
                return $builder->since($version, ...explode("\0", $builder->expand("$template\0$otherwise")));
            });
        }
    }

    /** Declares a function or class under a new name, which NAME stands for in the template, and gives that name. */
    final protected function declareFresh(string $prefix, string $template): string
    {
        $name = $this->builder->name($prefix);
        $this->builder->declarations[$name] = $this->builder->expand(str_replace('NAME', $name, $template));
        return $name;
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
