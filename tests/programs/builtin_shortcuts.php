<?php

// The built-ins that have a shortcut, beside the engine's own. Each is called with typed arguments, which need no
// frame, and with mixed ones, which get one.

require __DIR__ . '/support/seeded.php';

const PATTERNS = [
    '/a/', '/(a)(b)?(,)?/', '/^(?:(a)|(b)|(z))+/i', '/a*/', '/|a/', '/\b/', '/(?=a)/', '/,\s*$/', '/(.)(.)/s', '/./u', '/x*/u',
    '/(\w)(\W)?/u', '/a\Kb?/', '/(?<=a)/', '/(*MARK:one)a|(*MARK:two)(b)/', '/(?<MARK>a)(*MARK:m)/', '/(?<first>a)?(?<second>b)?(,)/',
    '/(a)(?<late>zzz)?/', '/(?J)(?<n>a)|(?<n>b)|(?<n>,)/', '/(?:\D+|<\d+>)*[!?]/', '/^$/m', '/((((((((((((a))))))))))))/',
];
const REPLACEMENTS = ['', 'x', '[$0]', '$1$2', '\1\2\3', '${1}0', '$10', '$12', '${12}', '${1', '\\\\$1', '\$1', '$', '\\', '$$1', "\\\0$", '$99a'];

function some_subject(): string
{
    return mt_rand(0, 3) === 0 ? some_utf8() : some_text(mt_rand(0, 9) === 0 ? "ab,\xff" : "aabz, \n!");
}

function some_pattern(): string
{
    return mt_rand(0, 40) === 0 ? '/' . str_repeat('(a?)', pick([31, 32])) . '/' : pick(PATTERNS);
}

function outcome(mixed ...$values): string
{
    return with_count($values) . preg_last_error();
}

ini_set('pcre.backtrack_limit', '2000');
$pair = fn () => [some_pattern(), some_subject()];
agree('preg_match', $pair, fn ($pattern, $text) => outcome(preg_match($pattern, $text)), fn (...$given) => outcome(engine('preg_match')(...$given)));
foreach ([null, 'text', ['old', ['older', 1]]] as $old) {
    agree('preg_match with groups', $pair, function (string $pattern, string $text) use ($old): string {
        $found = [preg_match($pattern, $text, $old), $old, preg_match($pattern, $old[0] ?? '', $old), $old[] = 'next'];
        return outcome($found, $old, array_keys($old));
    }, function (string $pattern, string $text) use ($old): string {
        $match = engine('preg_match');
        $found = [$match($pattern, $text, $old), $old, $match($pattern, $old[0] ?? '', $old), $old[] = 'next'];
        return outcome($found, $old, array_keys($old));
    });
}
agree(
    'preg_match with flags',
    fn () => [...$pair(), pick([0, 0, PREG_OFFSET_CAPTURE, PREG_OFFSET_CAPTURE, PREG_UNMATCHED_AS_NULL]), pick([0, 0, 1, 2, 5, -2, 99])],
    fn ($pattern, $text, $flags, $offset) => outcome(preg_match($pattern, $text, $groups, $flags, $offset), $groups),
    fn ($pattern, $text, $flags, $offset) => outcome(engine('preg_match')($pattern, $text, $groups, $flags, $offset), $groups),
);
agree(
    'preg_replace',
    fn () => [some_pattern(), pick(REPLACEMENTS) . pick(['', pick(REPLACEMENTS)]), some_subject()],
    fn ($pattern, $by, $text) => outcome(preg_replace($pattern, $by, $text)),
    fn ($pattern, $by, $text) => outcome(engine('preg_replace')($pattern, $by, $text)),
);

class Loud
{
    public function __destruct()
    {
        echo preg_match('/./u', "\xff") === false ? '' : 'matched';
    }
}
function match_over(mixed $old): int
{
    preg_match('/(a)/', 'a', $old);
    return preg_last_error();
}
for ($i = $errors = 0; $i < 300; $i++) {
    $errors += match_over($i % 50 === 49 ? [[new Loud()]] : ['a']);
}
echo "old groups with a destructor: $errors\n";

$scalar = fn () => pick([some_text(), some_text(), '', 'a', 0, -7, PHP_INT_MIN, PHP_INT_MAX]);
$number = fn () => pick([0, 5, -12, PHP_INT_MIN]);
// From PHP 8.4 on, the compiler makes an interpolation of such a call, whose result may be interned.
$shown = PHP_VERSION_ID < 80400 ? with_count(...) : show(...);
agree(
    'sprintf',
    fn () => [$scalar(), $scalar(), $number()],
    fn ($a, $b, $c) => $shown([sprintf('%s', $a), sprintf('<%s%%%s>%d', $a, $b, $c), sprintf('%2$s %s %1$s', $a, $b), sprintf('')]),
    fn ($a, $b, $c) => $shown([($f = engine('sprintf'))('%s', $a), $f('<%s%%%s>%d', $a, $b, $c), $f('%2$s %s %1$s', $a, $b), $f('')]),
);
$piece = fn () => pick(['%s', '%s', '%d', '%%', '%2$s', '%1$d', '%4$s', '%0$s', '%5s', '%', '%1$', '%1$%', 'a', "\0", '$', 's']);
function or_error(Closure $call): mixed
{
    try {
        return $call();
    } catch (Error $error) {
        return $error->getMessage();
    }
}
agree(
    'sprintf of any format',
    fn () => [implode(array_map($piece, range(0, pick([0, 1, 2, 3, 12])))), $scalar(), pick([$scalar(), 1.5, null]), $number()],
    fn ($format, $a, $b, $c) => or_error(fn () => sprintf($format, $a, $b, $c)),
    fn (...$given) => or_error(fn () => engine('sprintf')(...$given)),
);

function some_element(int $depth = 0): mixed
{
    return $depth > 0 && mt_rand(0, 2) === 0 ? some_elements($depth - 1) : pick([some_text(), 1, null, [], ['k' => ['k' => 1]], new stdClass()]);
}

function some_elements(int $depth = 0): array
{
    static $kept;
    $array = array_slice(some_array(fn () => some_element($depth)), 0, $depth > 0 ? 4 : null, true);
    if ($array !== [] && mt_rand(0, 9) === 0) {
        $reference = &$array[array_key_last($array)];
        if (mt_rand(0, 1) === 0) {
            $kept = [&$reference];
        }
    }
    return mt_rand(0, 2) === 0 ? some_array(fn () => some_element()) : $array;
}

function whole(array $array): string
{
    $shown = with_count($array) . key($array);
    $array[] = 'next';
    return preg_replace('/#\d+/', '', $shown) . array_key_last($array);
}

$two = fn () => [some_elements(), some_elements()];
agree('array_merge', $two, fn ($a, $b) => whole(array_merge($a, $b)), fn ($a, $b) => whole(engine('array_merge')($a, $b)));
agree('array_merge of three', $two, fn ($a, $b) => whole(array_merge($a, $b, $a)), fn ($a, $b) => whole(engine('array_merge')($a, $b, $a)));
agree('array_merge of temporaries', $two, fn ($a, $b) => whole(array_merge([1, ...$a], $b)), fn ($a, $b) => whole(engine('array_merge')([1, ...$a], $b)));
agree('array_merge in place', fn () => [...$two(), mt_rand(0, 63)], function (array $all, array $more, int $steps): array {
    for ($seen = []; $steps > 0; $steps >>= 2) {
        $before = $steps & 1 ? $all : [];
        $all = array_merge($all, $steps & 2 ? $more : [$steps]);
        $seen[] = [count($before), count($all), $steps & 8 ? next($all) : null];
    }
    $all = array_merge($all, $all);
    return [$seen, whole($all)];
}, function (array $all, array $more, int $steps): array {
    for ($seen = []; $steps > 0; $steps >>= 2) {
        $before = $steps & 1 ? $all : [];
        $all = engine('array_merge')($all, $steps & 2 ? $more : [$steps]);
        $seen[] = [count($before), count($all), $steps & 8 ? next($all) : null];
    }
    $all = engine('array_merge')($all, $all);
    return [$seen, whole($all)];
});
agree('array_intersect_key', $two, fn ($a, $b) => whole(array_intersect_key($a, $b)), fn ($a, $b) => whole(engine('array_intersect_key')($a, $b)));
agree('array_diff_key', $two, fn ($a, $b) => whole(array_diff_key($a, $b)), fn ($a, $b) => whole(engine('array_diff_key')($a, $b)));
agree(
    'array_replace_recursive',
    fn () => mt_rand(0, 9) === 0 ? [['k' => ['k' => $shared = ['k' => [mt_rand()]]]], ['k' => $shared]] : [some_elements(2), some_elements(2)],
    fn ($a, $b) => or_error(fn () => whole(array_replace_recursive($a, $b))),
    fn ($a, $b) => or_error(fn () => whole(engine('array_replace_recursive')($a, $b))),
);

// The engine's cache has other keys under a locale.
$localised = fn () => [...$pair(), setlocale(LC_CTYPE, pick(['C.UTF-8', 'C.UTF-8', 'C.utf8', 'C']))];
agree(
    'patterns under a locale',
    $localised,
    fn ($pattern, $text) => outcome(preg_match($pattern, $text, $groups), $groups, preg_replace($pattern, '[$0]', $text)),
    fn ($pattern, $text) => outcome(engine('preg_match')($pattern, $text, $groups), $groups, engine('preg_replace')($pattern, '[$0]', $text)),
);
