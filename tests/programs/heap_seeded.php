<?php // Strings and arrays that helpers allocate, grow, copy and free, among blocks that the engine does.
require __DIR__ . '/support/seeded.php';

// It passes through every small size, and on into whole pages.
agree('append', fn () => [array_map(fn () => pick([some_text(), 'x', str_repeat('y', mt_rand(0, 900))]), range(0, mt_rand(0, 30)))], function (array $pieces): string {
    $text = '';
    foreach ($pieces as $piece) {
        $text .= $piece;
        $is_key = isset($pieces[$text]);
    }
    return md5($text) . (int) isset([implode('', $pieces) => 1][$text]);
}, fn (array $pieces) => md5(engine('implode')('', $pieces)) . 1);

$anything = fn () => pick([some_text(), 1, null, [some_text()], new stdClass()]);
agree('copy', fn () => [some_array($anything), pick([some_text(), 'k', mt_rand(-9, 40), mt_rand(-9, 40)])], function (array $array, int|string $key): array {
    $copy = $array;
    $copy[$key] = 'new';
    return [$array, $copy, key($copy), array_map(fn ($key) => isset($copy[$key]), array_keys($array))];
}, fn (array $array, int|string $key) => [
    $array,
    $copy = engine('array_replace')($array, [$key => 'new']),
    engine('key')($copy),
    array_map(fn ($key) => $copy[$key] !== null, array_keys($array)),
]);

repeat('references in copies', function (int $i): array {
    $array = ['lone' => [$i], 'shared' => $i, 'self' => null];
    $lone = &$array['lone'];
    $shared = &$array['shared'];
    unset($lone);
    $copy = $array;
    $copy['lone'][] = $copy['shared'] = -1;
    return [$array, $copy];
});

repeat('next index', function (int $i): array {
    $table = ['a' => 1];
    $table[$i % 7 - 3] = 2;
    $table[late($i) ? PHP_INT_MAX - $i % 2 : -9] = 3;
    $table[] = 4;
    return $table;
});

repeat('first element during foreach', function (int $i): array {
    $array = [$i];
    foreach ($array as &$value) {
        if (count($array) < 3) $array["k$value"] = $value + 1;
    }
    return $array;
});

function many_variables(int $i, $a, $b, $c, $d, $e): void {
    $text = "t$i";
    $same = $text;
    $number = $i;
    $last = $a;
    $own = new Noisy('own');
    Noisy::mark($same . $number);
}
$wide = eval('return function ($i) { ' . implode(array_map(fn ($n) => "\$v$n = \$i % 3 ? new Noisy('$n') : strrev(\"a\$i\");", range(0, 69))) . ' };');
repeat('order of variables', function (int $i) use ($wide): string {
    many_variables($i, new Noisy('a'), [new Noisy('b')], "c$i", $i % 2 ? new Noisy('d') : null, new Noisy('e'));
    $wide($i);
    return Noisy::flush();
});

class Maker {
    public $held;
    public function make(int $i): Closure {
        [$first, $second] = [new Noisy('first'), new Noisy('second')];
        return function () use ($first, $i, &$second) {
            static $calls = 0;
            return [static::class, $i + ++$calls, isset($this)];
        };
    }
    public static function nest(?Closure $inner): Closure { return static fn () => $inner; }
}
class SubMaker extends Maker {}
repeat('closures', function (int $i): array {
    $maker = $i % 2 ? new Maker() : new SubMaker();
    $maker->held = new Noisy('this');
    $closure = $maker->make($i);
    $maker = null;
    $results = [$closure(), $closure(), Maker::nest(Maker::nest($closure))()()()];
    Noisy::mark('before');
    $closure = null;
    return [$results, Noisy::flush()];
});
