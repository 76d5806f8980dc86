<?php

declare(strict_types=1);

namespace Tracejit\Cli\Explain\Causes;

use Tracejit\Cli\Explain\Cause;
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
    private const ONE_KIND = 'Keep the values on this line to one type and shape, and mend any warning that it gives.';
    private const NO_DESTRUCTOR = 'Reuse objects that have destructors or weak references, and catch exceptions '
        . 'near to where they are thrown.';
    private const KINDS = [
        'guard' => ['it meets a value that it was not compiled for', self::ONE_KIND],
        'new_path' => ['a branch leads to code that is not compiled', 'Move rare branches into another function.'],
        'loop_header' => ['a variable changes its type between iterations', 'Give it its final type before the loop.'],
        'hoisted' => ['something that was assumed for the whole loop does not hold', self::ONE_KIND],
        'odd_frame' => ['the function gets more arguments than it declares', 'Declare the parameters.'],
        'unbound' => [
            'a class, function or constant is not defined yet, or not as before',
            'Load it before the loop, or preload it.',
        ],
        'routine' => [
            'of signals, or calls that cross the end of a page of the VM stack',
            'Turn deep recursion into a loop, and avoid ticks and frequent signals.',
        ],
        'release' => ['a destructor runs, or an exception comes out of a call', self::NO_DESTRUCTOR],
        'discard' => ['an unused result has a destructor', self::NO_DESTRUCTOR],
    ];

    public function find(Profile $profile): iterable
    {
        $least = self::LEAST_EXITS * $profile->processes;
        foreach ($profile->functions as $function) {
            $counts = array_map(static fn (Line $line): int => array_sum($line->exits), $function->lines);
            $frequent = array_filter($counts, static fn (int $count): bool => $count >= $least);
            // The interpreter goes on from each exit to the next place where compiled code starts.
            $interpreted = $frequent === [] ? 0.0 : $function->claim('interpreter');
            foreach ($frequent as $number => $count) {
                $line = $function->lines[$number];
                $kind = array_search(max($line->exits), $line->exits, true);
                if (!isset(self::KINDS[$kind])) {
                    continue;
                }
                [$reason, $advice] = self::KINDS[$kind];
                $times = Words::count($count, 'time');
                yield new Finding(
                    'frequent_exits',
                    $line,
                    $line->claim('exit') + $interpreted * $count / array_sum($frequent),
                    "Compiled code hands over to the interpreter here ($times), because $reason.",
                    $advice,
                    self::LEAST_SHARE,
                );
            }
        }
    }
}
