<?php

declare(strict_types=1);

namespace Tracejit\Cli\Explain\Causes;

use Tracejit\Cli\Explain\Cause;
use Tracejit\Cli\Explain\Finding;
use Tracejit\Cli\Explain\Line;
use Tracejit\Cli\Explain\Profile;

/** Writes to shared arrays, and operations that make a whole new array. */
final class ArrayCopies implements Cause
{
    private const KIND = 'array_copy';
    private const LEAST_SHARE = 0.05;
    /** These copy by their nature, which is worth a word only when it dominates. */
    private const LEAST_SHARE_OF_BUILTIN = 0.1;
    private const APPEND = 'Append in place, with `$array[] = $value` or `array_push()`.';
    private const BUILTINS = [
        'array_merge' => self::APPEND . ' Or collect the parts, and merge them once after the loop.',
        'array_replace' => 'Assign the elements in place.',
        'array_slice' => 'Pass the array with an offset and a length.',
        'array_shift' => 'Read the elements by a moving index, or use `SplQueue`.',
        'array_unshift' => 'Append, and reverse the array once after the loop.',
    ];

    public function find(Profile $profile): iterable
    {
        foreach ($profile->lines() as $line) {
            yield from $this->separation($line);
            $spread = '/^ADD_ARRAY_UNPACK$/D';
            if (($seconds = $line->claimMatching('helper', $spread) + $line->claimMatching('handler', $spread)) > 0) {
                $cause = 'The array after `...` is copied, element by element, each time that this runs.';
                yield new Finding(self::KIND, $line, $seconds, $cause, self::APPEND, self::LEAST_SHARE_OF_BUILTIN);
            }
            foreach (array_intersect_key(self::BUILTINS, $line->details('builtin')) as $name => $advice) {
                $seconds = $line->claimMatching('builtin', "/^$name$/D");
                $cause = "The array's elements are copied by `$name()` each time that this runs.";
                yield new Finding(self::KIND, $line, $seconds, $cause, $advice, self::LEAST_SHARE_OF_BUILTIN);
            }
        }
    }

    /** @return iterable<Finding> */
    private function separation(Line $line): iterable
    {
        $seconds = $line->claim('array_copy');
        if ($seconds === 0.0) {
            return;
        }
        $written = $line->facts('shared_array')[0] ?? null;
        $array = $written === null || $written->subject === '' ? 'An array' : "The array `$written->subject`";
        yield new Finding(
            self::KIND,
            $line,
            $seconds,
            "$array is copied whole here, because it is changed while another variable, property or argument still "
            . 'holds it.',
            'Let only one place hold the array while it changes: pass it by reference, keep it in an object, or '
            . '`unset()` the other holder first.',
            self::LEAST_SHARE,
        );
    }
}
