<?php

declare(strict_types=1);

namespace Tracejit\Cli\Explain\Causes;

use Tracejit\Cli\Explain\Cause;
use Tracejit\Cli\Explain\Finding;
use Tracejit\Cli\Explain\Line;
use Tracejit\Cli\Explain\Profile;

/** Operations for which compiled code calls the engine's general handler. */
final class EngineHandlers implements Cause
{
    private const LEAST_SHARE = 0.05;
    /** Beside a built-in function, these are part of its cost. */
    private const PLAIN_CALL =
        '/^(INIT_\w*CALL\w*|DO_\w+|SEND_(VA[LR]|REF|FUNC_ARG)\w*|CHECK_FUNC_ARG|NEW|JMP_FRAMELESS)$/D';
    /** By the pattern of the opcode: what it is, and what to try. */
    private const OPERATIONS = [
        '/^(SEND_UNPACK|SEND_ARRAY|RECV_VARIADIC|FUNC_GET_ARGS)$/' => [
            'Passing a varying number of arguments',
            'Pass the arguments one by one, or as one array.',
        ],
        '/^(INIT_USER_CALL|SEND_USER|INIT_DYNAMIC_CALL)$/' => [
            'Calling a callable that is a string or an array',
            'Make a closure of it once, with `$callable(...)`, and call that.',
        ],
        '/^(INIT_|DO_|SEND_|RECV|CHECK_)/' => [
            'This call',
            'Call a declared function or method, not `__call()`, with arguments of the declared types.',
        ],
        '/STATIC_PROP|CLASS/' => ['Finding this class or its member', 'Name the class and the member in the code.'],
        '/DIM|^FETCH_LIST/' => [
            'This element access',
            'Use a plain array, with keys that are ints or strings, rather than `ArrayAccess` or a converted key.',
        ],
        '/OBJ/' => [
            'This property access',
            'Declare the property and name it in the code, without dynamic properties or magic methods.',
        ],
        '/^(CATCH|FAST_CALL|DISCARD_EXCEPTION)$/' => ['Catching an exception', 'Throw only for what is rare.'],
        '/^FE_/' => ['This `foreach`', 'Iterate over a plain array, by value.'],
        '/^(YIELD|GENERATOR)/' => ['Running this generator', 'In hot loops, build an array or take a callback.'],
        '/^(FETCH_(R|W|RW|IS|GLOBALS)|BIND_GLOBAL)$/' => ['Reaching a global by name', 'Pass it as an argument.'],
        '/REF$/' => ['Making this reference', 'Work on the value, or keep it in an object.'],
        '/^(ADD|SUB|MUL|DIV|MOD|POW|S[LR]|BW_\w+|IS_\w+|SPACESHIP|CASE|CAST|ASSIGN_OP|(PRE|POST)_\w+)$/' => [
            'This operator, for the types that it gets,',
            'Convert the operands to int or float once, before the loop, and compare with `===`.',
        ],
        '/^/' => ['This operation', 'Move it out of the hot loop, if its result does not change.'],
    ];
    /** By the compiler's reason for calling the handler: the same in PHP's terms, and any advice that fits it better. */
    private const REASONS = [
        'no_rule' => ['tracejit has no native form for it'],
        'guards_failed' => ['what it assumed of the values kept failing'],
        'operand_types' => ['it has no native form for the types that it gets'],
        'reference' => ['a reference is involved'],
        'unusual_element' => ['the element is missing, or the key or the container is of an unusual type'],
        'unusual_property' => ['the property is magic, missing, not visible or read-only'],
        'unusual_class' => ['the class is not known, or is a built-in one with behaviour of its own'],
        'unbound_name' => ['only the engine can find the constant or the class'],
        'declared_type' => [
            'the value has to be converted to its declared type',
            'Give it a value that already has the declared type.',
        ],
        'unusual_callee' => ['the callee is not known, or is deprecated, magic or a generator'],
        'unusual_argument' => ['the argument is named or unpacked, or its callee is not known'],
        'other_builtin' => [
            'the built-in function has no native form for these arguments',
            'Move the call out of the hot loop, if its result does not change.',
        ],
        'wrapped_builtin' => [
            'an extension has wrapped the built-in function',
            'Have that extension leave this function alone.',
        ],
        'observed' => ['an extension observes the call', 'Have that extension leave this function alone.'],
        'exposed_variables' => ['other code can reach the variables by name'],
        'ends_frame' => ['it ends a script or a generator'],
    ];

    public function find(Profile $profile): iterable
    {
        foreach ($profile->lines() as $line) {
            $opcodes = array_keys($line->details('handler'));
            if ($line->seconds('builtin') > 0) {
                $line->claimMatching('handler', self::PLAIN_CALL);
                $opcodes = preg_grep(self::PLAIN_CALL, $opcodes, PREG_GREP_INVERT);
            }
            $seconds = $line->claim('handler');
            if ($seconds === 0.0) {
                continue;
            }
            [$operation, $advice] = self::describe($opcode = (string) reset($opcodes));
            $reason = self::REASONS[self::reason($line, $opcode)] ?? [];
            $since = $reason === [] ? '' : ", since $reason[0]";
            $advice = $reason[1] ?? $advice;
            $cause = "$operation is not compiled$since: it calls the engine's handler for `$opcode` each time.";
            yield new Finding('engine_handler', $line, $seconds, $cause, $advice, self::LEAST_SHARE);
        }
    }

    public static function reasonInWords(Line $line, string $opcode): ?string
    {
        return self::REASONS[self::reason($line, $opcode)][0] ?? null;
    }

    /** Empty if the profile has none. One from an earlier release tells only of guards that failed. */
    private static function reason(Line $line, string $opcode): string
    {
        foreach ($line->facts('declined') as $fact) {
            if ($fact->subject === $opcode) {
                return $fact->values[0] ?? '';
            }
        }
        return $line->facts('failed_guards') === [] ? '' : 'guards_failed';
    }

    /** @return array{string, string} */
    private static function describe(string $opcode): array
    {
        $matches = static fn (string $pattern): bool => preg_match($pattern, $opcode) === 1;
        return current(array_filter(self::OPERATIONS, $matches, ARRAY_FILTER_USE_KEY));
    }
}
