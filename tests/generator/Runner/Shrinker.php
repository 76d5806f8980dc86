<?php

declare(strict_types=1);

namespace Tracejit\Generator\Runner;

use Tracejit\Generator\Program\Markup;
use Tracejit\Generator\Program\Type;

/** Reduces a program's tree for as long as it keeps failing. Each step shortens it, so this ends. */
final class Shrinker
{
    private Node $root;
    private string $best;
    /** @var array<string, true> hashes of the candidates that were refused */
    private array $refused = [];

    /** @param \Closure(string): bool $fails whether a source is still valid, and fails in the same way */
    public function __construct(private readonly \Closure $fails, private readonly float $deadline)
    {
    }

    /** @return string the smallest failing source that was found */
    public function shrink(string $markup): string
    {
        $this->root = Node::parse($markup);
        $this->best = Markup::source($markup);
        // Whole statements go first: each takes many smaller candidates with it.
        foreach ([false, true] as $withinLines) {
            do {
                $before = $this->best;
                $this->visit($this->root, $withinLines);
            } while ($this->best !== $before);
        }
        return $this->best;
    }

    private function visit(Node $node, bool $withinLines): void
    {
        $this->dropTogether(array_values(array_filter($node->children(), self::isStatement(...))));
        // Backwards, so that uses go before the declarations that they need.
        foreach (array_reverse($node->children()) as $child) {
            if (self::isStatement($child) || $withinLines) {
                $this->simplify($child);
            }
            $this->visit($child, $withinLines);
        }
    }

    /** @param list<Node> $statements tried by halves, which is quick when few of them matter */
    private function dropTogether(array $statements): void
    {
        if (count($statements) < 4) {
            return;
        }
        foreach (array_reverse(array_chunk($statements, intdiv(count($statements) + 1, 2))) as $half) {
            if (!$this->attempt($half, [])) {
                $this->dropTogether($half);
            }
        }
    }

    private function simplify(Node $node): void
    {
        foreach (self::replacements($node) as $parts) {
            if ($this->attempt([$node], $parts)) {
                return;
            }
        }
    }

    /** @return iterable<list<string|Node>> */
    private static function replacements(Node $node): iterable
    {
        $isExpression = static fn (Node $inner): bool => Type::tryFrom($inner->kind) !== null;
        if ($node->kind === Markup::COUNT) {
            $count = (int) $node->text();
            foreach ([1, 2, 3, intdiv($count, 2), intdiv($count * 3, 4)] as $lower) {
                if ($lower > 0 && $lower < $count) {
                    yield [(string) $lower];
                }
            }
        } elseif ($isExpression($node)) {
            foreach (Type::from($node->kind)->simplest() as $literal) {
                if (strlen($literal) < strlen($node->text())) {
                    yield [$literal];
                }
            }
            foreach ($node->outermost($isExpression) as $operand) {
                yield $operand->parts;
            }
        } else {
            yield [];
            if (self::isStatement($node)) {
                $inner = $node->outermost(self::isStatement(...));
                if ($inner !== []) {
                    yield $inner;
                }
                // A value that goes wrong can be printed where it arises, without what carried it on.
                foreach ($inner === [] ? $node->outermost($isExpression) : [] as $value) {
                    if (strlen($value->text()) + 20 < strlen($node->text())) {
                        yield ["\necho serialize(", $value, ");\n"];
                    }
                }
            }
        }
    }

    /**
     * Gives each node these parts, and keeps the change if the program still fails.
     *
     * @param list<Node> $nodes
     * @param list<string|Node> $parts
     */
    private function attempt(array $nodes, array $parts): bool
    {
        if (microtime(true) > $this->deadline) {
            return false;
        }
        $originals = [];
        foreach ($nodes as $index => $node) {
            [$originals[$index], $node->parts] = [$node->parts, $parts];
        }
        $source = Markup::source($this->root->text());
        if ($source === $this->best || (!isset($this->refused[md5($source)]) && ($this->fails)($source))) {
            $this->best = $source;
            return true;
        }
        $this->refused[md5($source)] = true;
        foreach ($nodes as $index => $node) {
            $node->parts = $originals[$index];
        }
        return false;
    }

    private static function isStatement(Node $node): bool
    {
        return $node->kind === Markup::STATEMENT;
    }
}
