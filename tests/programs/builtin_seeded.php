<?php // The built-ins that helpers replace, beside the engine's own.
require __DIR__ . '/support/seeded.php';

agree('implode', fn () => [some_text(), some_array(some_text(...))], fn ($glue, $pieces) => implode($glue, $pieces), engine('implode'));
agree('join of anything', fn () => [',', some_array(fn () => pick(['a', 'b', 'c', 1, 1.5, null, true]))], fn ($glue, $pieces) => join($glue, $pieces), engine('join'));
agree('explode', fn () => [pick([',', ',,', "\0", 'a', 'aa']), some_text(",a\0b")], fn ($mark, $text) => [...explode($mark, $text), 'end'], fn ($mark, $text) => [...engine('explode')($mark, $text), 'end']);
agree('substr', fn () => [some_text(), mt_rand(-9, 40), mt_rand(-9, 40)], fn ($text, $from, $length) => substr($text, $from, $length), engine('substr'));
agree('trim', fn () => [some_text(" a\n\0")], fn ($text) => trim($text), engine('trim'));

$number = fn () => pick(['1', '01', '1.0', ' 1', '1 ', '1e0', 'a', 'A', '', 'abcdefgh', 'abcdefgi', "\xff", '0', 'INF']);
agree('in_array', fn () => [$number(), some_array($number)], fn ($needle, $array) => [in_array($needle, $array), in_array($needle, $array, false)], fn (...$given) => array_fill(0, 2, engine('in_array')(...$given)));
agree('in_array of anything', fn () => [$number(), some_array(fn () => pick([$number(), $number(), 1, 0, null, true]))], fn ($needle, $array) => in_array($needle, $array), engine('in_array'));

$anything = fn () => pick([some_text(), 1, 1.5, null, false, [some_text()], new stdClass()]);
agree('cursor', fn () => [some_array($anything), mt_rand(0, 4095)], function (array $array, int $moves): array {
    for ($seen = [current($array)]; $moves > 0; $moves >>= 2) {
        $before = $moves & 16 ? $array : [];
        $seen[] = match ($moves & 3) { 0, 1 => next($array), 2 => reset($array), 3 => end($array) };
        $seen[] = [current($array), key($array), current($before)];
    }
    return $seen;
}, function (array $array, int $moves): array {
    for ($seen = [engine('current')($array)]; $moves > 0; $moves >>= 2) {
        $before = $moves & 16 ? $array : [];
        $seen[] = engine(['next', 'next', 'reset', 'end'][$moves & 3])($array);
        $seen[] = [engine('current')($array), engine('key')($array), engine('current')($before)];
    }
    return $seen;
});

#[AllowDynamicProperties]
class Base {
    public $open;
    protected int $unset;
    private $hidden;
    public static $shared;
    public function getAZ() {}
    private function Hidden() {}
    protected static function a_rather_long_NAME_of_32_bytes_() {}
}
class Derived extends Base {
    public function __call($name, $arguments) {}
    public function __isset($name) { return true; }
}
$extended = new Base();
$extended->added = $extended->{'0'} = null;
$objects = [new Base(), new Derived(), $extended, (object) ['open' => 1, 0 => 2]];
$in_any_case = fn (string $name) => implode(array_map(fn ($byte) => pick([$byte, $byte, strtoupper($byte), strtolower($byte)]), str_split($name)));
$methods = ['getAZ', 'get@[', 'get`{', "get\xc1Z", 'hidden', 'a_rather_long_NAME_of_32_bytes_', '__call', '__invoke', 'g', str_repeat('x', 255)];
agree('method_exists', fn () => [pick($objects), $in_any_case(pick($methods))], fn ($object, $name) => method_exists($object, $name), engine('method_exists'));
agree('method_exists of anything', fn () => [pick([...$objects, fn () => 1, new ArrayObject(), 'Base']), pick([...$methods, 'COUNT', '', str_repeat('x', 256)])], fn ($object, $name) => method_exists($object, $name), engine('method_exists'));
agree('method_exists of a class', fn () => [pick(['Base', 'derived', '\\Derived']), $in_any_case(pick($methods))], fn ($class, $name) => method_exists($class, $name), engine('method_exists'));
agree('method_exists of any class', fn () => [pick(['Base', 'Closure', 'Countable', 'Unknown', '']), pick([...$methods, 'count'])], fn ($class, $name) => method_exists($class, $name), engine('method_exists'));
$names = ['open', 'Open', 'unset', 'shared', 'added', '0', 'none'];
agree('property_exists', fn () => [pick($objects), pick($names)], fn ($object, $name) => property_exists($object, $name), engine('property_exists'));
agree('property_exists of anything', fn () => [pick([...$objects, new ArrayObject(['open' => 1], ArrayObject::ARRAY_AS_PROPS)]), pick([...$names, 'hidden', '', "\0*\0unset"])], fn ($object, $name) => property_exists($object, $name), engine('property_exists'));

$charset = fn () => pick(['UTF-8', 'UTF-8', 'UTF-8', 'utf-8', 'ISO-8859-1']);
agree('htmlspecialchars', fn () => [some_utf8(), mt_rand(0, 255), pick([$charset(), null]), mt_rand(0, 2) > 0], fn ($text, $flags, $charset, $again) => with_count(htmlspecialchars($text, $flags, $charset, $again)), fn (...$given) => with_count(engine('htmlspecialchars')(...$given)));
agree('htmlspecialchars by default', fn () => [some_utf8(), ini_set('default_charset', pick(['UTF-8', 'UTF-8', 'Shift_JIS']))], fn ($text) => htmlspecialchars($text), fn ($text) => engine('htmlspecialchars')($text));

if (extension_loaded('mbstring') || @dl('mbstring')) {
    $encoding = fn () => pick(['UTF-8', 'UTF-8', 'UTF-8', 'utf-8', 'ISO-8859-1', null]);
    agree('mb_strlen', fn () => [some_utf8(), $encoding()], fn ($text, $encoding) => mb_strlen($text, $encoding), engine('mb_strlen'));
    agree('mb_substr', fn () => [some_utf8(), mt_rand(-2, 20), pick([null, 1, mt_rand(-2, 20), PHP_INT_MAX]), $encoding()], fn ($text, $from, $length, $encoding) => with_count(mb_substr($text, $from, $length, $encoding)), fn (...$given) => with_count(engine('mb_substr')(...$given)));
    agree('mb_strtolower', fn () => [pick([some_utf8(), some_text('aAzZ@[`{')]), $encoding()], fn ($text, $encoding) => with_count(mb_strtolower($text, $encoding)), fn (...$given) => with_count(engine('mb_strtolower')(...$given)));
    agree('mb_strtoupper', fn () => [pick([some_utf8(), some_text('aAzZ@[`{')]), $encoding()], fn ($text, $encoding) => with_count(mb_strtoupper($text, $encoding)), fn (...$given) => with_count(engine('mb_strtoupper')(...$given)));
}
