<?php

declare(strict_types=1);

namespace Tracejit\Cli\Explain;

/** A basic block of a region's optimised IR. */
final class Block
{
    public readonly int $id;
    public readonly bool $isCold;
    public readonly float $seconds;
    /** @var list<int> */
    public readonly array $successors;
    /** @var list<array{text: string, file: string, line: int}> a phi has line 0 */
    public readonly array $instructions;

    public function __construct(Json $block)
    {
        $this->id = $block->int('id');
        $this->isCold = $block->bool('cold');
        $this->seconds = $block->float('seconds');
        $this->successors = $block->ints('successors');
        $this->instructions = array_map(
            static fn (Json $one): array
                => ['text' => $one->string('text'), 'file' => $one->file(), 'line' => $one->int('line')],
            $block->objects('instructions'),
        );
    }
}
