<?php // The rows of the built-in table that convert, trim, hash and classify strings.
require __DIR__ . '/support/sweep.php';

sweep('ord', fn ($s) => [ord($s), strlen($s)], ['a'], STRINGS);
sweep('chr', fn ($n) => [chr($n), ord(chr($n))], [65], INTS);
sweep('case', fn ($s) => [strtolower($s), strtoupper($s), ucfirst($s), lcfirst($s), strrev($s)], ['aB'], STRINGS);
sweep('hashes', fn ($s) => [crc32($s), md5($s), md5($s, true), bin2hex($s)], ['ab'], STRINGS);
sweep('trim', fn ($s) => [trim($s), ltrim($s), rtrim($s), trim($s, 'a1'), ltrim($s, '0'), rtrim($s, ''), trim($s, 'a..z')], [' a '], STRINGS);
sweep('trim each byte', fn ($s) => [trim($s), ltrim($s, "?@\x7f\x80"), rtrim($s, "\xbf\xc0\xff\0.")], ["\tx\t"],
    array_map(fn ($byte) => chr($byte) . 'x' . chr($byte) . chr($byte), range(0, 255)));
repeat('trimmed copy', function ($i) { $s = "s$i"; $same = trim($s); $same .= 'x'; return [$s, $same, trim(str_repeat(' ', $i % 3))]; });
sweep('bad range', fn ($s, $characters) => trim($s, $characters), ['ab', 'a'], ['ab'], ['z..a', '..', 'a..']);
sweep('numbers', fn ($s) => [is_numeric($s), intval($s), boolval($s)], ['12'], [...STRINGS, ...SCALARS]);
sweep('wrong types', fn ($s) => [strtolower($s), strlen($s), substr($s, 1)], ['ab'], [12, 1.5, true, null, []]);
sweep('large', fn ($s) => strlen(strtoupper($s)), ['ab'], [str_repeat('x', 1 << 16), str_repeat('x', 1 << 17)]);
repeat('argument is left alone', function ($i) { $s = "s$i"; $same = strtolower($s); $whole = substr($s, 0); $same .= 'x'; $whole .= 'y'; return [$s, $same, $whole]; });
if (extension_loaded('ctype')) {
    sweep('ctype', fn ($s) => [ctype_alnum($s), ctype_alpha($s), ctype_digit($s), ctype_lower($s), ctype_punct($s), ctype_space($s), ctype_upper($s), ctype_xdigit($s)],
        ['a'], [...STRINGS, ' ', ',', 65, null]);
}
