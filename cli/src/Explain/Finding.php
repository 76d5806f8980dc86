<?php

declare(strict_types=1);

namespace Tracejit\Cli\Explain;

/** One cause of lost time. In its texts, code is between backticks. */
final class Finding
{
    /**
     * @param string $kind names the cause for tools
     * @param float $leastShare of the run's time, below which it is not worth reporting
     */
    public function __construct(
        public readonly string $kind,
        public readonly Line $line,
        public readonly float $seconds,
        public readonly string $cause,
        public readonly string $advice,
        public readonly float $leastShare = 0.02,
    ) {
    }
}
