<?php

declare(strict_types=1);

namespace Tracejit\Cli\Explain\Causes;

use Tracejit\Cli\Explain\Cause;
use Tracejit\Cli\Explain\Fact;
use Tracejit\Cli\Explain\Finding;
use Tracejit\Cli\Explain\Profile;

/** Calls, property accesses and type tests that meet too many classes to be specialised. */
final class ManyClasses implements Cause
{
    /** A look-up in the class cache is cheap beside the line's own work, unless a call goes through it. */
    private const SHARE_WITHOUT_CALL = 0.3;
    private const MANY = 4;

    public function find(Profile $profile): iterable
    {
        foreach ($profile->lines() as $line) {
            $fact = $line->facts('many_receivers', 'many_callees', 'many_classes')[0] ?? null;
            if ($fact === null) {
                continue;
            }
            $isCall = $fact->kind !== 'many_classes';
            $share = $isCall ? 1.0 : self::SHARE_WITHOUT_CALL;
            $seconds = $share * $line->claim('many_classes') + $line->claim('handler');
            [$cause, $advice] = self::words($fact);
            yield new Finding($fact->kind, $line, $seconds, $cause, $advice, $isCall ? 0.02 : 0.05);
        }
    }

    /** @return array{string, string} the cause and the advice */
    private static function words(Fact $fact): array
    {
        $classes = $fact->values === [] ? '' : ' (`' . implode('`, `', $fact->values) . '`, ...)';
        // Code that outlives the request takes any class that does not for "many".
        $classes .= count($fact->values) < self::MANY ? ', or of classes that opcache does not keep' : '';
        $method = $fact->subject === '' ? 'This method call' : "The call to `$fact->subject()`";
        return match ($fact->kind) {
            'many_receivers' => [
                "$method has receivers of many classes$classes, so the method is looked up each time and cannot be "
                . 'inlined.',
                'Group the objects by class and give each group its own loop, or merge classes that differ only in '
                . 'data. Up to three targets at one call site are inlined.',
            ],
            'many_callees' => [
                "The call through {$fact->name('a callable')} reaches many different functions, so its target is "
                . 'looked up each time and cannot be inlined.',
                'Give the frequent cases call sites of their own, with `match` for example.',
            ],
            default => [
                ucfirst($fact->name('this line')) . " meets objects of many classes$classes, so the class is looked up "
                . 'each time.',
                'Declare shared properties once, in a common parent class, or handle each class in its own loop.',
            ],
        };
    }
}
