<?php

declare(strict_types=1);

namespace Tracejit\Generator\Program;

/** The state of one program while it is being written, and the expansion of templates. */
final class Builder
{
    /** The chance of a variable or a literal, by depth within an expression. */
    private const LEAF_PERCENT = [15, 55, 80, 100];
    private const MAX_NESTING = 3;

    public readonly Grammar $grammar;
    public readonly Variables $variables;
    public readonly Scope $top;
    public Scope $scope;
    /** The percentage of a function's variables that are global, and that are static. */
    public readonly int $sharing;
    /** Statements still to write. Once it is spent, open constructs close as soon as they can. */
    public int $budget = 0;
    /** How many function bodies are open. */
    public int $openScopes = 0;
    /** @var array<string, string> declarations by name, each after those it depends on */
    public array $declarations = [];
    /** @var list<string> statements that run before the body */
    public array $setUp = [];
    /** @var list<string> statements that run once every variable is gone */
    public array $finalChecks = [];

    private int $depth = 0;
    private int $names = 0;

    public function __construct(public readonly Random $random, private readonly int $phpVersion)
    {
        $this->grammar = new Grammar();
        $this->variables = new Variables($this);
        $this->scope = $this->top = new Scope(250);
        $this->sharing = $random->pick([0, 0, 10, 25]);
    }

    /**
     * Fills the holes of a template, from left to right. A hole is in backticks:
     *
     *     int      an expression of that Type       #int    a constant
     *     $int     a variable                       @int    anything assignable
     *     new:int  a variable that this construct defines
     *     + - *    one of these words (~ is none)   2..9    a number in that range
     *     a=HOLE   also names the result            a       that result again
     *     key      any other symbol of the grammar
     *
     * `<: ... :>` is a statement, and `<[ ... ]>` a part of one, that the shrinker may drop.
     */
    public function expand(string $template): string
    {
        $pieces = explode('`', Markup::fromBrackets($template));
        $named = [];
        for ($i = 1; $i < count($pieces); $i += 2) {
            $hole = $pieces[$i];
            $pieces[$i] = match (true) {
                strlen($hole) === 1 => $named[$hole],
                $hole[1] === '=' && $hole[0] >= 'a' && $hole[0] <= 'z'
                    => $named[$hole[0]] = $this->fill(substr($hole, 2)),
                default => $this->fill($hole),
            };
        }
        return implode('', $pieces);
    }

    public function expression(Type $type): string
    {
        $temporaries = $this->scope->temporaries;
        $isLeaf = $this->random->chance(self::LEAF_PERCENT[min($this->depth, 3)]);
        $this->depth++;
        $code = $this->produce($isLeaf ? "leaf:$type->value" : $type->value);
        $this->depth--;
        $this->scope->temporaries = $temporaries;
        return Markup::expression($type, $code);
    }

    public function statement(): string
    {
        $scope = $this->scope;
        $outside = [$scope->temporaries, $scope->counters, $this->depth];
        $this->depth = 0;
        $this->budget--;
        $scope->spend(1);
        $mayNest = $this->budget > 0 && $scope->nesting < self::MAX_NESTING && $scope->room() > 8;
        $scope->nesting++;
        $code = $this->produce($mayNest && $this->random->chance(33) ? 'compound' : 'simple');
        $scope->nesting--;
        [$scope->temporaries, $scope->counters, $this->depth] = $outside;
        return Markup::statement($code);
    }

    public function block(int $least = 1, int $most = 3): string
    {
        $code = '';
        $wanted = $this->random->between($least, $most);
        for ($i = 0; $i < $wanted && ($i < $least || $this->budget > 0); $i++) {
            $code .= $this->statement();
        }
        return $code;
    }

    /** @param \Closure(): string $write */
    public function within(Scope $scope, \Closure $write): string
    {
        $outside = [$this->scope, $this->depth];
        [$this->scope, $this->depth] = [$scope, 0];
        $this->openScopes++;
        $code = $write();
        $this->openScopes--;
        [$this->scope, $this->depth] = $outside;
        return $code;
    }

    public function name(string $prefix): string
    {
        return $prefix . ++$this->names;
    }

    /** Both are written already, so the rest of the program is the same on every version. */
    public function since(int $version, string $code, string $otherwise): string
    {
        return $this->phpVersion >= $version ? $code : $otherwise;
    }

    private function fill(string $hole): string
    {
        if (str_contains($hole, ' ')) {
            $word = $this->random->pick(explode(' ', $hole));
            return $word === '~' ? '' : $word;
        }
        if ($hole[0] === '$') {
            return $this->variables->pick($this->scope, Type::from(substr($hole, 1)));
        }
        if (str_contains($hole, '..')) {
            return (string) $this->random->between(...array_map(intval(...), explode('..', $hole)));
        }
        $type = Type::tryFrom($hole);
        return $type === null ? $this->produce($hole) : $this->expression($type);
    }

    private function produce(string $symbol): string
    {
        do {
            $production = $this->grammar->choose($symbol, $this->random);
            $code = is_string($production) ? $this->expand($production) : $production();
        } while ($code === null);
        return $code;
    }
}
