<?php

declare(strict_types=1);

namespace Tracejit\Bench;

/** Where the oplines of a run, or of a part of one, were executed. */
final class OplineCounts
{
    /** @param array<string, int> $handlerCalls those of the compiled ones that went to the engine, by opcode */
    public function __construct(
        public readonly int $executed,
        public readonly int $compiled,
        public readonly array $handlerCalls,
    ) {
    }

    /** What this run did beyond a shorter one, with the most frequent opcodes first. */
    public function beyond(self $shorter): self
    {
        $calls = [];
        foreach ($this->handlerCalls as $opcode => $count) {
            $calls[$opcode] = $count - ($shorter->handlerCalls[$opcode] ?? 0);
        }
        arsort($calls);
        return new self(
            $this->executed - $shorter->executed,
            $this->compiled - $shorter->compiled,
            array_filter($calls, static fn (int $count): bool => $count > 0),
        );
    }
}
