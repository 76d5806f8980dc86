<?php

declare(strict_types=1);

namespace Tracejit\Cli\Explain;

/** Compiled code that starts at one line. It has blocks and assembly only with tracejit.profile=full. */
final class Region
{
    public readonly string $function;
    public readonly string $file;
    public readonly int $line;
    public readonly string $kind;
    public readonly int $codeBytes;
    public readonly string $assembly;
    /** @var list<Block> each after its predecessors, but for a loop's way back */
    public readonly array $blocks;
    public float $seconds;
    public int $compilations;

    public function __construct(Json $region)
    {
        $this->function = $region->string('function');
        $this->file = $region->file();
        $this->line = $region->int('line');
        $this->kind = $region->string('kind');
        $this->codeBytes = $region->int('code_bytes');
        $this->assembly = $region->string('assembly');
        $this->blocks = array_map(static fn (Json $block): Block => new Block($block), $region->objects('blocks'));
        $this->seconds = $region->float('seconds');
        $this->compilations = $region->int('compilations');
    }

    /** With the same region in another process. The code shown is that of the hotter. */
    public function plus(self $other): self
    {
        $sum = clone ($other->seconds > $this->seconds ? $other : $this);
        $sum->seconds = $this->seconds + $other->seconds;
        $sum->compilations = $this->compilations + $other->compilations;
        return $sum;
    }
}
