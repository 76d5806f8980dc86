<?php // The rows of the built-in table that search, slice and compare strings, with empty needles and far offsets.
require __DIR__ . '/support/sweep.php';

$haystacks = ['', 'a', "\0a", 'a b,a', 'AbAb'];
$needles = ['', 'a', "\0", 'Ab', 'a b,a!'];
$offsets = [0, 1, 5, 6, -1, -6, PHP_INT_MAX, PHP_INT_MIN];
sweep('substr', fn ($s, $from, $length) => [substr($s, $from), substr($s, $from, $length)], ['abc', 1, 1], ['', 'a b,a'], $offsets, [...$offsets, null]);
sweep('strpos', fn ($s, $needle, $from) => strpos($s, $needle, $from), ['abc', 'b', 0], ['', 'a b,a'], $needles, $offsets);
sweep('searches', fn ($s, $n) => [strpos($s, $n), stripos($s, $n), strrpos($s, $n), str_contains($s, $n), str_starts_with($s, $n), str_ends_with($s, $n)], ['abc', 'b'], $haystacks, $needles);
sweep('constant prefix', fn ($s) => [str_starts_with($s, 'a'), str_starts_with($s, "\0"), str_starts_with($s, '')], ['abc'], $haystacks);
// The size of memcmp()'s result depends on the strings' addresses, in the interpreter too.
sweep('comparisons', fn ($a, $b) => [strcmp($a, $b) <=> 0, strcasecmp($a, $b)], ['a', 'b'], $haystacks, $needles);
sweep('prefix comparisons', fn ($a, $n) => [strncmp($a, 'Ab', $n) <=> 0, strncasecmp($a, 'ab', $n)], ['a', 1], $haystacks, $offsets);
sweep('spans', fn ($s, $from, $length) => [strspn($s, 'ab'), strcspn($s, ''), strspn($s, 'a ', $from, $length), strcspn($s, ',', $from, $length)], ['abc', 0, 1], ['', 'a b,a'], $offsets, $offsets);
sweep('substr_count', fn ($s, $n) => substr_count($s, $n), ['abc', 'b'], $haystacks, $needles);
sweep('explode', fn ($n, $s, $limit) => [explode($n, $s), explode($n, $s, $limit)], [',', 'a,b', 2], ['', 'a', 'Ab'], $haystacks, [0, 2, -1, PHP_INT_MIN]);
sweep('str_replace', fn ($n, $with, $s) => str_replace($n, $with, $s), ['a', 'b', 'abc'], $needles, ['', str_repeat('x', 65)], $haystacks);
