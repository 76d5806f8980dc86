<?php

declare(strict_types=1);

namespace Tracejit\Cli\Explain\Causes;

use Tracejit\Cli\Explain\Cause;
use Tracejit\Cli\Explain\Finding;
use Tracejit\Cli\Explain\Line;
use Tracejit\Cli\Explain\Profile;

/** compact(), extract(), variable variables and the like, in a function. */
final class AccessByName implements Cause
{
    /** About what a function's other lines lose by keeping their variables in memory. */
    private const SHARE_OF_FUNCTION = 0.25;
    private const ADVICE = [
        'compact' => "Write the array out, as in `['a' => \$a, 'b' => \$b]`.",
        'extract' => "Read the elements that are needed, as in `['a' => \$a, 'b' => \$b] = \$array`.",
        'get_defined_vars' => 'Write out an array of the variables that are needed.',
        '$$' => 'Keep these values in an array, and index that by the name.',
    ];

    public function find(Profile $profile): iterable
    {
        foreach ($profile->functions as $function) {
            $lines = $function->linesWith('access_by_name');
            $hottest = Line::hottest($lines);
            foreach ($lines as $line) {
                $construct = $line->facts('access_by_name')[0]->subject;
                // Loading the code is the purpose of these two, and no loss.
                $loads = $construct === 'include' || $construct === 'eval';
                $seconds = $loads ? 0.0 : $line->claim('handler', 'helper', 'compiled')
                    + $line->claimMatching('builtin', '/^(compact|extract|get_defined_vars)$/D');
                $seconds += $line === $hottest ? self::SHARE_OF_FUNCTION * $function->seconds('compiled') : 0.0;
                $name = $construct === '$$' ? 'A variable variable' : ($loads ? "`$construct`" : "`$construct()`");
                yield new Finding(
                    'access_by_name',
                    $line,
                    $seconds,
                    "$name reaches variables by name. That needs a symbol table, keeps the variables of "
                    . "{$function->title()} in memory across calls, and stops it from being inlined.",
                    self::ADVICE[$construct] ?? 'Move it into a small function of its own.',
                );
            }
        }
    }
}
