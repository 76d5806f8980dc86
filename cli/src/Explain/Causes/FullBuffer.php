<?php

declare(strict_types=1);

namespace Tracejit\Cli\Explain\Causes;

use Tracejit\Cli\Explain\Cause;
use Tracejit\Cli\Explain\Finding;
use Tracejit\Cli\Explain\FunctionProfile;
use Tracejit\Cli\Explain\Line;
use Tracejit\Cli\Explain\Profile;
use Tracejit\Cli\Explain\Words;

/** One finding for all the code that found no room, at the function that lost the most by it. */
final class FullBuffer implements Cause
{
    public function find(Profile $profile): iterable
    {
        if ($profile->refusalsForRoom === 0 || $profile->functions === []) {
            return;
        }
        $functions = array_values($profile->functions);
        $weight = static fn (FunctionProfile $function): array
            => [self::refusedRoots($function) !== [], $function->seconds('interpreter')];
        usort($functions, static fn (FunctionProfile $a, FunctionProfile $b): int => $weight($b) <=> $weight($a));
        $line = NotCompiled::rootOfHottest(self::refusedRoots($functions[0]))
            ?? Line::hottest($profile->lines(), 'interpreter');
        // Code that was dropped to make room runs in the interpreter too, and is then compiled again.
        $seconds = $profile->evictions > 0 ? $profile->total('compiler') : 0.0;
        foreach ($functions as $function) {
            $seconds += $function->claim('interpreter', 'exit');
        }
        $dropped = $profile->evictions > 0
            ? ' ' . Words::count($profile->evictions, 'region was', 'regions were') . ' dropped to make room.'
            : '';
        if ($line !== null) {
            yield new Finding(
                'buffer_full',
                $line,
                $seconds,
                "The code buffer is full, so hot code runs in the interpreter, "
                . "{$line->function->title()} most of all.$dropped",
                'Raise `tracejit.buffer_size`. It takes memory only as it fills.',
            );
        }
    }

    /** @return list<Line> */
    private static function refusedRoots(FunctionProfile $function): array
    {
        $isRefused = static fn (Line $line): bool
            => in_array('buffer_full', array_column($line->facts('not_compiled'), 'subject'), true);
        return array_values(array_filter($function->lines, $isRefused));
    }
}
