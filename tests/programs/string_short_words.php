<?php

// Short strings are made a word at a time, and a slice that is only compared is not made at all.

namespace Words;

require __DIR__ . '/support/seeded.php';

// The engine's own result is the key, so the length, the bytes and the hash all have to agree.
function check(string $made, string ...$parts): array
{
    $expected = \engine('implode')($parts);
    return [$made, [$expected => true][$made] ?? false, \engine('strcmp')($made, $expected), \ord($made . "\0")];
}

$three = fn () => [\some_text(), \some_text(), \some_text()];
$joined = fn ($a, $b, $c) => check(\engine('implode')([$a, $b, $c]), $a, $b, $c);
\agree('concatenation', $three, fn ($a, $b, $c) => check($a . $b . $c, $a, $b, $c), $joined);
\agree('rope', $three, fn ($a, $b, $c) => check("$a$b$c", $a, $b, $c), $joined);
\agree('appending', $three, function ($a, $b, $c) {
    $text = $a;
    $text .= $b;
    $text .= $c;
    return check($text, $a, $b, $c);
}, $joined);

// The built-ins on numbers read a string up to its NUL.
$digits = fn () => [\some_text('123456789'), \some_text('0123456789'), \mt_rand(0, 20)];
\agree(
    'ends',
    $digits,
    fn ($a, $b, $length) => [(float) ($a . $b), (float) \substr($a, 1, $length), (float) "$a.$b"],
    fn ($a, $b, $length) => \array_map(\floatval(...), [
        \engine('implode')([$a, $b]), \engine('substr')($a, 1, $length), \engine('implode')('.', [$a, $b]),
    ]),
);

$slice = fn () => [\some_text(\pick(['ab', 'a', '10', "a\0"])), \mt_rand(-4, 4), \mt_rand(-3, 10)];
$comparisons = 'fn ($text, $from, $length) => [
    SLICE($text, $from, 1) === "a", "ab" !== SLICE($text, $from, $length), SLICE($text, -2) == "a\0",
    SLICE($text, $from, $length) != "aaaaaaaaa", SLICE($text, $from, $length) === "", SLICE($text, 0, 2) == "1",
    SLICE($text, 0, 2) === "01", SLICE($text, 0, 2) < "ab", SLICE($text, $from, 2) === 10,
    ($length > 3 ? SLICE($text, $from, 2) : $text) === "ab", [$kept = SLICE($text, $from, 2), $kept === "ab"],
    match (SLICE($text, $from, 1)) { "a" => 1, $text => 2, default => 3 },
]';
$with = fn (string $name) => eval('namespace Words; return ' . \str_replace('SLICE', $name, $comparisons) . ';');
foreach (['\substr', 'substr'] as $name) {
    \agree("compared $name", $slice, $with($name), $with('\engine("substr")'));
}
