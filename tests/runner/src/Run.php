<?php

declare(strict_types=1);

namespace Tracejit\Tests;

use Tracejit\Cli\Outcome;

/** A finished run under the module: `stdout`, `stderr`, `status` and `stats`. */
final class Run extends Outcome
{
    /** @param array<string, mixed> $stats the decoded stats file; empty if the process wrote none */
    public function __construct(Outcome $outcome, public readonly array $stats)
    {
        parent::__construct(...get_object_vars($outcome));
    }

    public function ranCompiledCode(): bool
    {
        return ($this->stats['regions_entered'] ?? 0) > 0;
    }

    /** What went wrong inside the JIT, whatever the program printed; null if nothing did. */
    public function defect(): ?string
    {
        $defect = match (true) {
            $this->signaled => $this->ending(),
            (bool) preg_match('/ERROR: AddressSanitizer|: runtime error: /', $this->stderr) => 'a sanitizer report',
            ($this->stats['internal_errors'] ?? 0) > 0 => "{$this->stats['internal_errors']} internal errors",
            default => null,
        };
        return $defect === null ? null : rtrim("$defect\n" . substr($this->stderr, 0, 3000));
    }
}
