<?php

declare(strict_types=1);

namespace Tracejit\Generator\Runner;

use Tracejit\Generator\Program\Markup;

/** A program's tree, parsed from its Markup. */
final class Node
{
    /** @param list<string|Node> $parts */
    public function __construct(public string $kind, public array $parts = [])
    {
    }

    public static function parse(string $markup): self
    {
        $open = [new self('program')];
        foreach (preg_split('/(\x01\w+\x02|\x03)/', $markup, -1, PREG_SPLIT_DELIM_CAPTURE | PREG_SPLIT_NO_EMPTY) as $token) {
            $parent = $open[count($open) - 1];
            match ($token[0]) {
                Markup::OPEN => $open[] = $parent->parts[] = new self(substr($token, 1, -1)),
                Markup::CLOSE => array_pop($open),
                default => $parent->parts[] = $token,
            };
        }
        return $open[0];
    }

    public function text(): string
    {
        $text = '';
        foreach ($this->parts as $part) {
            $text .= is_string($part) ? $part : $part->text();
        }
        return $text;
    }

    /** @return list<Node> those that have not been dropped */
    public function children(): array
    {
        return array_values(array_filter(
            $this->parts,
            static fn (string|Node $part): bool => $part instanceof self && $part->parts !== [],
        ));
    }

    /**
     * @param \Closure(Node): bool $wanted
     * @return list<Node> the outermost descendants that are wanted
     */
    public function outermost(\Closure $wanted): array
    {
        return array_merge(...array_map(
            static fn (Node $child): array => $wanted($child) ? [$child] : $child->outermost($wanted),
            $this->children(),
        ));
    }
}
