<?php

declare(strict_types=1);

namespace Tracejit\Tests;

/** Rewrites a program to run its statements several times: most of PHP's tests reach no code twice. */
final class Repeater
{
    private const ROUNDS = 5;

    /** The declarations once, then the other statements in a loop. Null if the program has no such form. */
    public static function rewrite(string $source): ?string
    {
        try {
            $tokens = @\PhpToken::tokenize($source, TOKEN_PARSE);
        } catch (\CompileError) {
            return null;
        }
        if (!array_shift($tokens)?->is(T_OPEN_TAG)) {
            return null;
        }
        $declarations = $body = '';
        $namespaces = 0;
        foreach (self::statements($tokens) as $statement) {
            $words = [...array_filter($statement, static fn (\PhpToken $token): bool => !$token->isIgnorable())];
            $first = $words[0] ?? null;
            // Hoisting would move code into another namespace.
            $switchesNamespace = $first?->is(T_NAMESPACE) && ($namespaces++ || !end($words)->is(';'));
            if ($switchesNamespace || $first?->is(T_HALT_COMPILER)) {
                return null;
            }
            if (self::isDeclaration($words)) {
                $declarations .= implode('', $statement);
            } else {
                $body .= implode('', $statement);
            }
        }
        $reopen = $tokens && end($tokens)->is([T_CLOSE_TAG, T_INLINE_HTML]) ? '<?php' : '';
        $loop = 'for ($__round = 0; $__round < ' . self::ROUNDS . '; $__round++)';
        return "<?php $declarations\n$loop {{$body}$reopen\n}\n";
    }

    /**
     * Cuts after each outermost `;` or `}`. Splitting `if` from `else` is harmless: both stay in the body.
     *
     * @param list<\PhpToken> $tokens
     * @return iterable<list<\PhpToken>>
     */
    private static function statements(array $tokens): iterable
    {
        $statement = [];
        $depth = 0;
        foreach ($tokens as $token) {
            $statement[] = $token;
            if ($token->is([ord('{'), ord('('), ord('['), T_CURLY_OPEN, T_DOLLAR_OPEN_CURLY_BRACES, T_ATTRIBUTE])) {
                $depth++;
            } elseif ($token->is([ord('}'), ord(')'), ord(']')])) {
                $depth--;
            }
            if ($depth === 0 && $token->is([ord(';'), ord('}')])) {
                yield $statement;
                $statement = [];
            }
        }
        yield $statement;
    }

    /** @param list<\PhpToken> $words */
    private static function isDeclaration(array $words): bool
    {
        if (count($words) < 3) {
            return false;
        }
        if ($words[0]->is(T_FUNCTION)) {
            return !$words[$words[1]->is('&') ? 2 : 1]->is('(');
        }
        return $words[0]->is([
            T_ABSTRACT, T_ATTRIBUTE, T_CLASS, T_CONST, T_DECLARE, T_ENUM, T_FINAL, T_INTERFACE, T_NAMESPACE, T_READONLY,
            T_TRAIT, T_USE,
        ]);
    }
}
