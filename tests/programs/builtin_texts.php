<?php

// Digits, pieces and replacements that helpers make, beside the engine's own.

require __DIR__ . '/support/seeded.php';

function some_int(): int
{
    $near = pick([10 ** mt_rand(0, 9), 10 ** mt_rand(0, 18), mt_rand(0, 1100), mt_rand(0, 99999999), PHP_INT_MAX - 1]);
    return pick([1, 1, 1, -1]) * ($near + mt_rand(-1, 1));
}

// Nothing lowers a conversion that is made by a built-in.
function text_of(int $number): string
{
    return engine('strval')($number);
}

agree('an int as text', fn () => [some_int()], fn (int $n) => with_count((string) $n), fn ($n) => with_count(text_of($n)));
agree('an int after text', fn () => [pick(['', some_text()]), some_int()], function (string $text, int $n): array {
    $joined = [$text . $n, strrev($text) . $n, "<$n>"];
    $text .= $n;
    return [...$joined, $text .= $n];
}, function (string $text, int $n): array {
    $digits = text_of($n);
    return [$text . $digits, strrev($text) . $digits, "<$digits>", $text . $digits . $digits];
});
agree(
    'implode of ints',
    fn () => [pick(['', ', ']), some_array(fn () => pick([some_int(), some_int(), some_text()]))],
    fn ($glue, $pieces) => with_count(implode($glue, $pieces)),
    fn ($glue, $pieces) => with_count(engine('implode')($glue, $pieces)),
);

$spelling = fn () => [pick([text_of(some_int()), substr(some_text('00123456789/:-, '), 0, mt_rand(0, 10)), some_text("09\xf9\xff\0")])];
agree('text as an int', $spelling, fn (string $text) => (int) $text, engine('intval'));
agree(
    'text as an operand',
    $spelling,
    fn (string $text) => preg_match('/^\d+$/D', $text) ? $text + 0 : 0,
    fn ($text) => preg_match('/^\d+$/D', $text) ? array_sum([$text]) : 0,
);
agree('text as a key', $spelling, function (string $text): array {
    $table = ['other' => 1];
    $table[$text] = 2;
    return [$table, isset(array_fill_keys([$text], 1)[$text])];
}, fn ($text) => [array_combine(['other', $text], [1, 2]), true]);

// Each has its own sites, since one that often lacks a piece gets a frame.
$line = fn (int $marks) => fn () => [$mark = pick([',', ',', "\0", ',,', 'a,b']), implode($mark, array_map(fn () => some_text(',ab'), range(0, $marks)))];
agree(
    'the first piece',
    $line(0),
    fn ($mark, $text) => with_count(explode($mark, $text)[0]),
    fn ($mark, $text) => with_count(engine('explode')($mark, $text)[0]),
);
agree(
    'a later piece',
    $line(2),
    fn ($mark, $text) => with_count(explode($mark, $text)[2]),
    fn ($mark, $text) => with_count(engine('explode')($mark, $text)[2]),
);
agree('some pieces', $line(3), function ($mark, $text): string {
    [$a, , $c, $more['d']] = explode($mark, $text);
    [1 => $b, 0 => $again, 1 => $twice] = explode($mark, $text, 2);
    [$first, $second] = explode($mark, $text, 3);
    return with_count([$a, $c, $more, $b, $again, $twice, $first, $second]);
}, function ($mark, $text): string {
    [$a, , $c, $more['d']] = engine('explode')($mark, $text);
    [1 => $b, 0 => $again, 1 => $twice] = engine('explode')($mark, $text, 2);
    [$first, $second] = engine('explode')($mark, $text, 3);
    return with_count([$a, $c, $more, $b, $again, $twice, $first, $second]);
});

function pieces(string $text, object $into): array
{
    [$name, $into->value] = explode('=', $text);
    $all = [$other] = explode('=', $text);
    [$whole] = explode('=', $text, 1);
    return [$name, $into->value, $all, $other, $whole, explode('=', $text)[2] ?? 'none'];
}
$plain = new stdClass();
for ($round = 0; $round < 300; $round++) {
    $last = pieces("key$round=value", $plain);
}
echo show([$last, pieces('no mark', $plain), pieces('', $plain), pieces('a=b=c', $plain)]), "\n";
try {
    pieces('name=text', new class {
        public int $value;
    });
} catch (TypeError $error) {
    echo $error::class, "\n";
}

$search = fn () => pick(['a', 'b', ',', "\0", 'aa', 'ab', 'aba', 'ab,ab,ab,', '', "\xff"]);
$replacement = fn () => pick(['', '', 'a', 'b', 'aa', some_text()]);
$subject = fn () => pick([$search() . '', some_text("aab,\0\xff"), some_text('aab,'), str_repeat(some_text('aab,'), 9)]);
agree(
    'str_replace',
    fn () => [$search(), $replacement(), $subject()],
    fn ($search, $by, $text) => with_count(str_replace($search, $by, $text)),
    fn ($search, $by, $text) => with_count(engine('str_replace')($search, $by, $text)),
);
$several = fn (Closure $text) => array_map($text, range(0, mt_rand(0, 3)));
agree(
    'str_replace of several',
    fn () => [$several($search), pick([$replacement(), $several($replacement), ['key' => $replacement()], []]), $subject()],
    fn ($search, $by, $text) => with_count(str_replace($search, $by, $text)),
    fn ($search, $by, $text) => with_count(engine('str_replace')($search, $by, $text)),
);
agree(
    'str_replace of anything',
    fn () => [some_array(fn () => pick([$search(), $search(), 1])), pick([$replacement(), 1, some_array($replacement)]), pick([$subject(), [$subject()]])],
    fn ($search, $by, $text) => with_count(str_replace($search, $by, $text)),
    fn ($search, $by, $text) => with_count(engine('str_replace')($search, $by, $text)),
);

#[AllowDynamicProperties]
class Record
{
    public $open;
    public int $unset;
    public static $shared;
    protected $guarded = 1;
    private $hidden = 2;
}

class Entry extends Record
{
    public $hidden = 3;
}

class Note extends Record
{
}

$extended = new Note();
$extended->hidden = $extended->added = $extended->{'0'} = null;
unset($extended->open);
$objects = [new Record(), new Entry(), new Note(), $extended, (object) [7 => 1], new ArrayObject(['added' => 1]), fn () => 1];
$keys = ['open', 'unset', 'shared', 'guarded', 'hidden', 'added', '0', '7', 7, 0, '', "\0*\0guarded", 'none'];
agree(
    'a key of an object as an array',
    fn () => [pick($objects), pick($keys)],
    fn ($object, $key) => [array_key_exists($key, (array) $object), array_key_exists((string) $key, (array) $object), array_key_exists('hidden', (array) $object)],
    fn ($object, $key) => array_map(fn ($name) => engine('array_key_exists')($name, (array) $object), [$key, $key, 'hidden']),
);
