<?php // Every comparison on pairs of ints, floats and strings.
require __DIR__ . '/support/sweep.php';

sweep('ints', fn ($a, $b) => [$a == $b, $a !== $b, $a < $b, $a >= $b, $a <=> $b], [1, 2], INTS, INTS);
sweep('floats', fn ($a, $b) => [$a == $b, $a != $b, $a === $b, $a < $b, $a >= $b, !($a <= $b), $a <=> $b], [1.5, 2.5], FLOATS, FLOATS);
sweep('int and float', fn ($a, $b) => [$a == $b, $a === $b, $a < $b, $b <= $a, $a <=> $b, $b <=> $a], [1, 2.5], INTS, FLOATS);
sweep('strings', fn ($a, $b) => [$a == $b, $a === $b, $a < $b, $a >= $b], ['ab', 'cd'], STRINGS, STRINGS);
sweep('bytes', fn ($s) => [$s[0] == $s[1], $s[0] === $s[1], $s[0] < $s[1], $s[0] <= '5', $s[0] === 'ab'], ['ab'], ['00', '19', '9a', "\xff1", ' 0', '0.']);
sweep('literals', fn ($s) => [$s === '', $s === 'a', $s === 'ab', $s === 'abc', $s === 'abcde', $s === 'abcdefg', $s === 'abcdefgh', $s === 'abcdefghi', $s == 'abc', $s == '1e3'],
    ['x'], ['', 'a', "a\0", 'ab', 'abc', "abc\0", 'abcd', 'abcde', 'abcdef', 'abcdefg', 'abcdefgh', 'abcdefghi', '1000']);
