<?php

declare(strict_types=1);

namespace Tracejit\Cli\Explain\Causes;

use Tracejit\Cli\Explain\Cause;
use Tracejit\Cli\Explain\Finding;
use Tracejit\Cli\Explain\Line;
use Tracejit\Cli\Explain\Profile;

/** Functions with much time in the interpreter that nothing else explains. */
final class InterpretedCode implements Cause
{
    /** Less than this can be any function's warm-up. */
    private const LEAST_SECONDS = 0.02;
    private const LEAST_SHARE = 0.1;

    public function find(Profile $profile): iterable
    {
        foreach ($profile->functions as $function) {
            $seconds = $function->claim('interpreter', 'exit');
            if ($seconds >= self::LEAST_SECONDS * $profile->processes) {
                $line = Line::hottest($function->lines, 'interpreter');
                [$cause, $advice] = self::words($line);
                yield new Finding('interpreted', $line, $seconds, $cause, $advice, self::LEAST_SHARE);
            }
        }
    }

    /** @return array{string, string} the cause and the advice */
    private static function words(Line $line): array
    {
        $function = $line->function;
        if ($function->seconds('compiled', 'mixed_types', 'many_classes') > 0) {
            return [
                ucfirst($function->title()) . ' is compiled, but keeps being entered or finished by the '
                . 'interpreter, as a callback, a magic method or a generator can be.',
                'Call it directly from a loop, or do more work in each call.',
            ];
        }
        return [
            ucfirst($function->title()) . ' runs in the interpreter: it does not get hot, or its code does not last.',
            'Load it once rather than again and again, and check `tracejit.hot_loop` and `tracejit.hot_func`.',
        ];
    }
}
