<?php

declare(strict_types=1);

namespace Tracejit\Cli\Explain;

/** The ways out of compiled code, in PHP's terms. */
final class ExitKinds
{
    private const ONE_KIND = 'Keep the values on this line to one type and shape, and mend any warning that it gives.';
    private const NO_DESTRUCTOR = 'Reuse objects that have destructors or weak references, and catch exceptions '
        . 'near to where they are thrown.';
    private const REPORT = 'Report it, with the output of `tracejit.dump=regions`.';
    private const KINDS = [
        'guard' => ['it meets a value that it was not compiled for', self::ONE_KIND],
        'new_path' => ['a branch leads to code that is not compiled', 'Move rare branches into another function.'],
        'loop_header' => ['a variable changes its type between iterations', 'Give it its final type before the loop.'],
        'hoisted' => ['something that was assumed for the whole loop does not hold', self::ONE_KIND],
        'odd_frame' => [
            "the VM stack does not end where the function's frame does, as with undeclared arguments",
            'Declare every parameter that the function gets.',
        ],
        'unbound' => [
            'a class, function or constant is not defined yet, or not as before',
            'Load it before the loop, or preload it.',
        ],
        'hot' => ['it is waiting to be compiled again, with more calls inlined', self::REPORT],
        'routine' => [
            'of signals, or calls that cross the end of a page of the VM stack',
            'Turn deep recursion into a loop, and avoid ticks and frequent signals.',
        ],
        'release' => ['a destructor runs, or an exception comes out of a call', self::NO_DESTRUCTOR],
        'discard' => ['an unused result has a destructor', self::NO_DESTRUCTOR],
        'thrown' => ['an exception is thrown', 'Throw only for what is rare.'],
    ];

    /** It completes "because". A later release may have kinds that this one does not know. */
    public static function reason(string $kind): string
    {
        return self::KINDS[$kind][0] ?? "of an exit of the kind `$kind`";
    }

    public static function advice(string $kind): string
    {
        return self::KINDS[$kind][1] ?? self::REPORT;
    }
}
