<?php
// =&, global, static, stack built-ins and properties found by name, hot and then off their recorded paths.

$counter = 0;
function count_up(): int
{
    global $counter, $fresh;
    static $calls = 0, $list = [1];
    $fresh .= 'x';
    $list[0]++;
    return ++$counter + ++$calls + $list[0];
}
for ($i = $sum = 0; $i < 900; $i++) {
    $sum += count_up();
    if ($i === 890) unset($counter, $fresh);
    if ($i === 895) $counter = &$sum;
}
echo "$sum $counter $fresh\n";

function trie(array $words): array
{
    $root = [];
    foreach ($words as $word) {
        $node = &$root;
        foreach (str_split($word) as $letter) $node = &$node[$letter];
        $node['end'] = &$word;
        $same = &$same;
    }
    return $root;
}
echo md5(serialize(trie(array_map('strval', range(100, 999))))), "\n";

function stacks(int $count): array
{
    $stack = $copies = $seen = [];
    for ($i = 0; $i < $count; $i++) {
        $late = $count - $i;
        $seen[0] = array_push($stack, "v$i") + array_push($stack, [$i]);
        if ($late === 9) $copies[] = $stack;
        if ($late === 8) array_push($stack, $stack);
        if ($late === 7) unset($stack[3]);
        if ($late === 6) $stack = [1, &$i];
        if ($late === 5) $stack['name'] = 1.5;
        $top = $stack[array_key_last($stack)];
        $seen[1] = end($stack) === $top;
        $seen[2] = key($stack);
        $seen[3] = array_pop($stack);
        $seen[4] = key($stack);
        if ($late === 3) $stack = [];
        if ($late < 4) $seen[5] = [array_pop($stack), end($stack)];
        if ($late < 10) echo md5(json_encode([$seen, $stack, $copies])), "\n";
    }
    $stack[] = 'next';
    return $stack;
}
echo json_encode(stacks(700)), "\n";

class Base
{
    private $hidden = 'base';

    public function read(object $object, string $name): mixed { return isset($object->$name) ? $object->$name : 'none'; }
}
final class Record extends Base
{
    public $plain = 1;
    public $empty = null;
    public $hidden = 'record';
    public int $typed = 2;
    protected $guarded = 3;
}
function by_name(object $record, array $names): string
{
    $text = '';
    foreach ($names as $name) {
        $text .= (new Base)->read($record, $name);
        if ($name === 'plain' || $name === 'typed') {
            $place = &$record->$name;
            try { $place = $record->$name . ($name === 'typed' ? 'x' : ''); } catch (TypeError) { $text .= '!'; }
        }
    }
    return $text;
}
for ($i = 0; $i < 400; $i++) by_name(new Record, ['plain', 'empty', 'missing']);
echo by_name(new Record, ['plain', 'hidden', 'guarded', 'typed', '']), by_name((object) ['missing' => 4], ['missing']), "\n";

function records(int $count): array
{
    $text = str_repeat('.', 8);
    for ($i = 0; $i < $count; $i++) {
        $record = new stdClass;
        $record->number = $i;
        $record->number += $record->other ?? 1;
        if ($i === $count - 2) $copy = [(array) $record, $text];
        $record->number = "n$record->number " . $i / 4;
        $text[$i === $count - 1 ? 10 : $i % 8] = chr(97 + $i % 26);
        $first[$i % 2] = [$text, [$i]][$i % 2][0];
    }
    return [$record, $copy, $text, $first];
}
echo json_encode(records(700)), "\n";
