<?php

declare(strict_types=1);

namespace Tracejit\Cli\Explain;

/** Something that the compiler saw on a line. jit/inspect/common/site_facts.h describes the kinds. */
final class Fact
{
    /**
     * @param list<string> $values
     * @param list<string> $before
     */
    private function __construct(
        public readonly string $kind,
        public readonly string $subject,
        public readonly array $values,
        public readonly array $before,
    ) {
    }

    public static function from(Json $fact): self
    {
        return new self(
            $fact->string('kind'),
            $fact->string('subject'),
            $fact->strings('values'),
            $fact->strings('before'),
        );
    }

    public function plus(self $other): self
    {
        return new self(
            $this->kind,
            $this->subject,
            array_values(array_unique([...$other->values, ...$this->values])),
            array_values(array_unique([...$other->before, ...$this->before])),
        );
    }

    /** The subject as a sentence names it. */
    public function name(string $otherwise): string
    {
        return $this->subject === '' ? $otherwise : "`$this->subject`";
    }
}
