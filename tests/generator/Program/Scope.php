<?php

declare(strict_types=1);

namespace Tracejit\Generator\Program;

/**
 * One function body, or the top level, while it is being written.
 *
 * Every scope has `$t`, the counter of the hot loop, which nothing else writes to.
 */
final class Scope
{
    /** @var array<string, Type> variables that last as long as the scope */
    public array $variables = [];
    /** @var array<string, Type> variables that are defined only within the current construct */
    public array $temporaries = [];
    /** @var list<string> loop counters: readable and never written, so that loops end */
    public array $counters = ['$t'];
    /** @var array<string, string> the statement that first defines each variable, in order */
    public array $prologue = [];
    /** @var array<string, string> a closure's `use` list, by variable */
    public array $captures = [];
    /** @var list<Routine> closures that the prologue puts in variables */
    public array $closures = [];
    /** @var list<'loop'|'switch'> what `break` can leave, innermost last */
    public array $breakable = [];
    /** @var list<string> labels ahead that `goto` can reach */
    public array $labels = [];

    public ?Type $returns = null;
    public bool $hasThis = false;
    public bool $inClass = false;
    /** An arrow function has no prologue, so it declares its variables in its parent. */
    public bool $isArrow = false;
    public int $nesting = 0;
    /** Estimated executions of the current statement for each pass through the scope. */
    public int $trips = 1;
    /** Estimated statements executed in one pass, callees included. */
    public int $cost = 1;

    public function __construct(public readonly int $costLimit, public readonly ?Scope $parent = null)
    {
    }

    /** What something placed here may still cost. */
    public function room(): int
    {
        return intdiv($this->costLimit - $this->cost, $this->trips);
    }

    public function spend(int $cost): void
    {
        $this->cost += $cost * $this->trips;
    }

    /** @param \Closure(): string $write writes code that runs about $trips times */
    public function repeated(int $trips, \Closure $write): string
    {
        $this->trips *= $trips;
        $code = $write();
        $this->trips = intdiv($this->trips, $trips);
        return $code;
    }

    /** The nearest scope that has a prologue. */
    public function host(): self
    {
        return $this->isArrow ? $this->parent->host() : $this;
    }

    public function prologue(): string
    {
        return implode('', array_map(Markup::statement(...), $this->prologue));
    }
}
