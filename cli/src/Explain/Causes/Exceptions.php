<?php

declare(strict_types=1);

namespace Tracejit\Cli\Explain\Causes;

use Tracejit\Cli\Explain\Cause;
use Tracejit\Cli\Explain\Finding;
use Tracejit\Cli\Explain\Profile;
use Tracejit\Cli\Explain\Words;

/** Lines that throw as a matter of course. */
final class Exceptions implements Cause
{
    private const LEAST_THROWS = 1000;

    public function find(Profile $profile): iterable
    {
        foreach ($profile->lines() as $line) {
            $throws = $line->exits['thrown'] ?? 0;
            if ($throws < self::LEAST_THROWS && !isset($line->details('handler')['THROW'])) {
                continue;
            }
            yield new Finding(
                'exceptions',
                $line,
                $line->claim('handler', 'exit', 'helper') + $line->claimMatching('builtin', '/::__construct$/D'),
                'Exceptions are thrown here' . ($throws > 0 ? ' (' . Words::count($throws, 'time') . ')' : ' often')
                . '. Each records a backtrace, and is unwound by the interpreter.',
                'Return a value such as `null` for an outcome that is expected, and throw only for the rare.',
            );
        }
    }
}
