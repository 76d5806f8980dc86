<?php

declare(strict_types=1);

namespace Tracejit\Generator\Program;

final class Parameter
{
    public function __construct(
        public readonly string $name,
        public readonly Type $type,
        public readonly string $hint,
        public readonly bool $byReference,
        public readonly ?string $default,
    ) {
    }

    public function declaration(): string
    {
        return Markup::optional(
            ', ' . ($this->hint === '' ? '' : Markup::optional("$this->hint "))
            . ($this->byReference ? '&' : '') . $this->name
            . ($this->default === null ? '' : " = $this->default"),
        );
    }
}
