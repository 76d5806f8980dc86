<?php

declare(strict_types=1);

namespace Tracejit\Cli\Explain\Causes;

use Tracejit\Cli\Explain\Cause;
use Tracejit\Cli\Explain\ExitKinds;
use Tracejit\Cli\Explain\Finding;
use Tracejit\Cli\Explain\Line;
use Tracejit\Cli\Explain\Profile;
use Tracejit\Cli\Explain\Words;

/** Lines at which compiled code keeps handing over to the interpreter. */
final class FrequentExits implements Cause
{
    /** Fewer than this are how compiled code learns. */
    private const LEAST_EXITS = 2000;
    private const LEAST_SHARE = 0.05;

    public function find(Profile $profile): iterable
    {
        foreach ($profile->functions as $function) {
            $counts = array_map(static fn (Line $line): int => $line->exitCount(), $function->lines);
            $frequent = array_filter($counts, static fn (int $count): bool => $count >= self::LEAST_EXITS);
            // The interpreter goes on from each exit to the next place where compiled code starts.
            $interpreted = $frequent === [] ? 0.0 : $function->claim('interpreter');
            foreach ($frequent as $number => $count) {
                $line = $function->lines[$number];
                $reason = ExitKinds::reason($line->commonestExit());
                $times = Words::count($count, 'time');
                yield new Finding(
                    'frequent_exits',
                    $line,
                    $line->claim('exit') + $interpreted * $count / array_sum($frequent),
                    "Compiled code hands over to the interpreter here ($times), because $reason.",
                    ExitKinds::advice($line->commonestExit()),
                    self::LEAST_SHARE,
                );
            }
        }
    }
}
