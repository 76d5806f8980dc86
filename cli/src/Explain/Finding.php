<?php

declare(strict_types=1);

namespace Tracejit\Cli\Explain;

/** One cause of lost time. In its texts, code is between backticks. */
final class Finding
{
    /** What following the advice costs, by kind. */
    private const PRICES = [
        'access_by_name' => 'The code gets longer, and has to be kept in step with the variables by hand.',
        'array_copy' => 'Whoever else holds the array then sees each change, or no longer has the old contents.',
        'buffer_full' => 'Each process takes more memory: the added code, and about three times that in tables.',
        'cycle_collection' => 'While the collector is off, cycles are not freed. That took one tool from 63 to 328 '
            . 'MiB, so watch the peak in `tracejit compare`.',
        'exceptions' => 'Every caller has to check the result, and a failure no longer has a backtrace.',
        'many_callees' => 'Each new frequent case needs an edit at this call.',
        'many_classes' => 'The classes get tied to each other, or the objects are handled in another order.',
        'many_receivers' => 'Grouping changes the order of the calls, and takes a pass over the objects.',
        'not_compiled' => 'Compiling it takes time and memory. An exclusion may also be there to avoid a fault.',
        'unstable_type' => 'Results can change: floats round above 2^53, and `&`, `%` and `intdiv()` drop digits.',
    ];
    private const USUAL_PRICE = 'The code gets less general, for at most the time shown here.';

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

    public function price(): string
    {
        return self::PRICES[$this->kind] ?? self::USUAL_PRICE;
    }
}
