<?php

declare(strict_types=1);

namespace Tracejit\Tests\Features;

use Tracejit\Tests\Failed;

/** One region of the output of `tracejit.dump=ir`. */
final class IrDump
{
    /** @param array<string, string> $blocks each block's instructions, by its name */
    private function __construct(private readonly array $blocks)
    {
    }

    /** The function's last compilation. */
    public static function of(string $function, string $dump): self
    {
        $header = '^tracejit: region \d+ ' . preg_quote($function, '/') . ' .*\n';
        if (!preg_match_all("/$header((?:[b ].*\\n)+)/m", $dump, $regions)) {
            throw new Failed("the dump has no region of $function");
        }
        preg_match_all('/^(b\d+)\b.*:\n((?: .*\n)+)/m', end($regions[1]), $blocks);
        return new self(array_combine($blocks[1], $blocks[2]));
    }

    public function text(): string
    {
        return implode('', $this->blocks);
    }

    /** The instructions of the blocks that lie on a cycle: not the peeled iteration, nor the ways out. */
    public function steadyBody(): string
    {
        $body = implode('', array_filter($this->blocks, $this->reachesItself(...), ARRAY_FILTER_USE_KEY));
        return $body !== '' ? $body : throw new Failed('the region has no loop');
    }

    private function reachesItself(string $start): bool
    {
        $reached = [];
        for ($pending = [$start]; $pending;) {
            preg_match('/ -> (.*)\n$/', $this->blocks[array_pop($pending)], $terminator);
            preg_match_all('/\bb\d+/', $terminator[1] ?? '', $targets);
            $new = array_diff($targets[0], $reached);
            array_push($reached, ...$new);
            array_push($pending, ...$new);
        }
        return in_array($start, $reached, true);
    }
}
