<?php

declare(strict_types=1);

namespace Tracejit\Cli\Explain;

/** The lines of one function, or of a file's top-level code. */
final class FunctionProfile
{
    /** @var array<int, Line> by number, in order */
    public array $lines = [];

    public function __construct(public readonly string $name, public readonly string $file)
    {
    }

    public function add(Json $function): void
    {
        foreach ($function->objects('lines') as $line) {
            $number = $line->int('line');
            ($this->lines[$number] ??= new Line($this, $number))->add($line);
        }
        ksort($this->lines);
    }

    /** As a sentence names it. */
    public function title(): string
    {
        return match ($this->name) {
            '{main}' => 'the top-level code',
            '{closure}' => 'the closure',
            default => "`$this->name()`",
        };
    }

    /** @return list<Line> those with a fact of this kind */
    public function linesWith(string $kind): array
    {
        return array_values(array_filter($this->lines, static fn (Line $line): bool => $line->facts($kind) !== []));
    }

    public function seconds(string ...$activities): float
    {
        return array_sum(array_map(static fn (Line $line): float => $line->seconds(...$activities), $this->lines));
    }

    /** As Line::claim(), for all lines. */
    public function claim(string ...$activities): float
    {
        return array_sum(array_map(static fn (Line $line): float => $line->claim(...$activities), $this->lines));
    }
}
