<?php

declare(strict_types=1);

namespace Tracejit\Generator\Runner;

final class Verdict
{
    /** @param array<string, mixed> $statistics what the module wrote to its stats file */
    public function __construct(
        public readonly ?Failure $failure,
        public readonly string $detail = '',
        public readonly array $statistics = [],
    ) {
    }
}
