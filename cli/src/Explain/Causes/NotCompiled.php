<?php

declare(strict_types=1);

namespace Tracejit\Cli\Explain\Causes;

use Tracejit\Cli\Explain\Cause;
use Tracejit\Cli\Explain\Finding;
use Tracejit\Cli\Explain\Line;
use Tracejit\Cli\Explain\Profile;

/** Hot code that the compiler has declined, other than for a full buffer. */
final class NotCompiled implements Cause
{
    private const SPLIT = 'Move its hot part into a smaller function.';
    private const REPORT = 'Report it, with the output of `tracejit.dump=regions`.';
    private const REASONS = [
        'excluded' => ['`tracejit.exclude` matches it', 'Remove or narrow the pattern.'],
        'max_traces' => ['the limit of `tracejit.max_traces` was reached', 'Set `tracejit.max_traces=-1`.'],
        'skip_traces' => ['`tracejit.skip_traces` holds it back', 'Set `tracejit.skip_traces=0`.'],
        'larger_than_buffer' => ['its code would not fit even an empty code buffer', 'Raise `tracejit.buffer_size`.'],
        'too_large' => ['it is too large', self::SPLIT],
        'does_not_pay' => [
            'it does too little each time that the file is included',
            'Turn it into a function, and include the file once.',
        ],
        'loses' => [
            'its compiled code lost more on its ways out than it saved',
            'Move what leaves compiled code, such as a `throw` or a magic call, out of its hot path.',
        ],
        'tangled' => ['its `goto` loops overlap too deeply', 'Write it as one loop around a `switch`.'],
        'unsettled_loops' => ['the types in its loops do not settle', 'Keep each variable to one type.'],
        'out_of_memory' => ['the compiler ran out of memory', self::SPLIT],
        'internal_error' => ['the compiler failed', self::REPORT],
    ];

    public function find(Profile $profile): iterable
    {
        foreach ($profile->functions as $function) {
            $reasonOf = static fn (Line $line): ?string => array_values(
                array_intersect(array_column($line->facts('not_compiled'), 'subject'), array_keys(self::REASONS)),
            )[0] ?? null;
            $line = self::rootOfHottest(array_values(array_filter($function->lines, $reasonOf)));
            if ($line !== null) {
                [$reason, $advice] = self::REASONS[$reasonOf($line)];
                $cause = ucfirst($function->title()) . " is hot but stays in the interpreter, because $reason.";
                yield new Finding('not_compiled', $line, $function->claim('interpreter', 'exit'), $cause, $advice);
            }
        }
    }

    /** @param string $reason a key of the status's `not_compiled` */
    public static function reasonInWords(string $reason): string
    {
        return self::REASONS[$reason][0] ?? ($reason === 'buffer_full' ? 'the code buffer is full' : "`$reason`");
    }

    /**
     * Of the places in one function at which compiled code would have started, the last before its hottest line.
     *
     * @param list<Line> $roots in order
     */
    public static function rootOfHottest(array $roots): ?Line
    {
        if ($roots === []) {
            return null;
        }
        $hottest = Line::hottest($roots[0]->function->lines, 'interpreter');
        $before = array_filter($roots, static fn (Line $root): bool => $root->number <= $hottest->number);
        return end($before) ?: $roots[0];
    }
}
