<?php

declare(strict_types=1);

namespace Tracejit\Generator\Program;

/** Weighted productions by symbol. Builder::expand() describes the templates. */
final class Grammar
{
    /** The symbols whose productions a feature's emphasis scales. The others are vocabulary. */
    private const ENTRY_POINTS = ['simple', 'compound', '@int', '@float', '@string', '@ints', '@mixed'];

    /** @var array<string, list<array{int, string|\Closure}>> running total of weights, production */
    private array $productions = [];

    /** Scales the weights of the feature that is being registered. */
    public int $emphasis = 1;

    /** @param array<string, int> $templates weight by template */
    public function add(string $symbol, array $templates): void
    {
        foreach ($templates as $template => $weight) {
            $this->append($symbol, $weight, (string) $template);
        }
    }

    /**
     * Adds the templates once for each type, with TYPE standing for its name.
     *
     * @param list<Type> $types
     * @param array<string, int> $templates
     */
    public function addForEach(array $types, string $symbol, array $templates): void
    {
        foreach ($types as $type) {
            foreach ($templates as $template => $weight) {
                [$name, $text] = str_replace('TYPE', $type->value, [$symbol, $template]);
                $this->append($name, $weight, $text);
            }
        }
    }

    /** @param \Closure(): ?string $rule gives finished code, or null where it does not apply */
    public function rule(string $symbol, int $weight, \Closure $rule): void
    {
        $this->append($symbol, $weight, $rule);
    }

    public function choose(string $symbol, Random $random): string|\Closure
    {
        $productions = $this->productions[$symbol] ?? throw new \LogicException("no symbol '$symbol'");
        $ticket = $random->between(1, $productions[count($productions) - 1][0]);
        foreach ($productions as [$total, $production]) {
            if ($ticket <= $total) {
                break;
            }
        }
        return $production;
    }

    private function append(string $symbol, int $weight, string|\Closure $production): void
    {
        if (Type::tryFrom($symbol) !== null || in_array($symbol, self::ENTRY_POINTS, true)) {
            $weight *= $this->emphasis;
        }
        if ($weight > 0) {
            $earlier = count($this->productions[$symbol] ?? []);
            $total = $earlier === 0 ? 0 : $this->productions[$symbol][$earlier - 1][0];
            $this->productions[$symbol][] = [$total + $weight, $production];
        }
    }
}
