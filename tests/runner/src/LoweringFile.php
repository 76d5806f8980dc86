<?php

declare(strict_types=1);

namespace Tracejit\Tests;

/** A file of lowering tests. Each begins with a line `=== TITLE`. */
final class LoweringFile
{
    /** @var list<LoweringCase> */
    public readonly array $cases;

    public function __construct(private readonly string $path)
    {
        $texts = preg_split('/^=== /m', (string) file_get_contents($path), flags: PREG_SPLIT_NO_EMPTY) ?: [];
        $this->cases = array_map(static fn (string $text): LoweringCase => new LoweringCase($text), $texts);
    }

    public function save(): void
    {
        $texts = array_map(static fn (LoweringCase $case): string => "=== {$case->text()}", $this->cases);
        file_put_contents($this->path, implode("\n", $texts));
    }
}
