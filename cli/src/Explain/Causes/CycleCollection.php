<?php

declare(strict_types=1);

namespace Tracejit\Cli\Explain\Causes;

use Tracejit\Cli\Explain\Cause;
use Tracejit\Cli\Explain\Finding;
use Tracejit\Cli\Explain\Line;
use Tracejit\Cli\Explain\Profile;

/** One finding for the cycle collector, at the line that sets it off the most. */
final class CycleCollection implements Cause
{
    private const LEAST_SHARE = 0.05;

    public function find(Profile $profile): iterable
    {
        $line = Line::hottest($profile->lines(), 'collector');
        if ($line !== null) {
            yield new Finding(
                'cycle_collection',
                $line,
                $profile->total('collector'),
                'The cycle collector keeps running, mostly from here, and walks the objects and arrays that are alive.',
                'Break cycles before dropping them, or call `gc_disable()` around work that builds large structures.',
                self::LEAST_SHARE,
            );
        }
    }
}
