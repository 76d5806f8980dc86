<?php // Seeded arguments, on which a replaced built-in has to agree with the engine's own.
require __DIR__ . '/sweep.php';

const SEEDED_CASES = 1500;

function pick(array $choices): mixed {
    return $choices[mt_rand(0, count($choices) - 1)];
}

// Its length is near the sizes at which copying and allocating change their ways.
function some_text(string $alphabet = "aAbZz@[`{,, 01.\0\xc1\xff"): string {
    $length = pick([0, 1, 2, 3, mt_rand(4, 9), mt_rand(4, 9), mt_rand(14, 18), mt_rand(30, 42), mt_rand(0, 70)]);
    for ($text = ''; strlen($text) < $length;) $text .= $alphabet[mt_rand(0, strlen($alphabet) - 1)];
    return $text;
}

/** A list or a table, which may have holes and a cursor that has moved. */
function some_array(Closure $element): array {
    $array = [];
    $kind = mt_rand(0, 3);
    for ($left = pick([0, 1, 2, 3, 7, 8, 9, 17]); $left > 0; $left--) {
        $kind < 2 ? $array[] = $element() : $array[$kind === 2 ? some_text() : pick([mt_rand(-9, 40), 'k', 'name'])] = $element();
    }
    if ($array !== [] && mt_rand(0, 3) === 0) unset($array[pick(array_keys($array))]);
    for ($steps = pick([0, 0, 0, 1, 3]); $steps > 0; $steps--) engine('next')($array);
    return $array;
}

const CHARACTERS = ['a', 'Z', '@', '{', 'plain text', '<', '>', '&', '&amp;', '"', "'", "\0", "\x7f", "\u{80}", "\u{7ff}", "\u{800}", "\u{d7ff}", "\u{ffff}", "\u{10000}", "\u{10ffff}"];
const BROKEN_CHARACTERS = ["\x80", "\xc1\xbf", "\xc2", "\xe0\x9f\xbf", "\xed\xa0\x80", "\xe1\x80", "\xf0\x8f\xbf\xbf", "\xf4\x90\x80\x80", "\xf5\x80\x80\x80", "\xf1\x80\x80"];

function some_utf8(): string {
    $choices = mt_rand(0, 2) === 0 ? array_slice(CHARACTERS, 0, 13) : CHARACTERS;
    for ($text = '', $left = mt_rand(0, 12); $left > 0; $left--) $text .= pick(mt_rand(0, 40) === 0 ? BROKEN_CHARACTERS : $choices);
    return $text;
}

function with_count(mixed $value): string {
    ob_start();
    debug_zval_dump($value);
    return ob_get_clean();
}

// A closure of a built-in is never lowered.
function engine(string $name): Closure {
    return Closure::fromCallable($name);
}

function agree(string $name, Closure $arguments, Closure $compiled, Closure $reference, int $cases = SEEDED_CASES): void {
    mt_srand(crc32($name));
    $digest = '';
    for ($case = 0; $case < $cases; $case++) {
        $given = $arguments();
        [$found, $expected] = [show($compiled(...$given)), show($reference(...$given))];
        if ($found !== $expected) throw new LogicException("$name of " . show($given) . " is $found, not $expected");
        $digest = md5($digest . $found);
    }
    echo "$name: $digest\n";
}
