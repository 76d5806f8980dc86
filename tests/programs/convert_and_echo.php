<?php // Casts to array, null and bools as text and as keys, and output into every kind of buffer.
require __DIR__ . '/support/sweep.php';

$values = [...SCALARS, [], [1], ['k' => 'v']];
repeat('cast to array', function (int $i) use ($values): array {
    $value = [...$values, "s$i", [$i], late($i) ? (object) ['a' => 1] : STDIN === null][$i % 19];
    $array = (array) $value;
    $array[] = (array) ($i % 2 ? "t$i" : null);
    return [$value, $array];
});
repeat('text', function (int $i): array {
    $value = [null, true, false, "s$i", $i][$i % 5];
    $text = 'a';
    $text .= $value;
    return [$text, $value . '', '' . $value . $value, "<$value|$value>", (string) $value];
});
repeat('keys', function (int $i): array {
    $table = $i % 3 ? ['' => 'empty', 0 => 'zero', 1 => 'one'] : ['a'];
    $key = [null, true, false, '', 1][$i % 5];
    return [isset($table[$key]), empty($table[$key]), $table[$key] ?? 'none', isset('ab'[$key])];
});

function write(mixed $value): void {
    echo $value, '|';
}
repeat('echo', function (int $i): array {
    $chunks = [];
    $collect = function (string $chunk) use (&$chunks) {
        $chunks[] = strlen($chunk);
        return count($chunks) === 2 ? false : strtoupper($chunk);
    };
    ob_start();
    match ($i % 50) { 1 => ob_start($collect, 8), 2 => ob_start($collect), default => ob_start() };
    foreach (["a$i", $i, 1.5, null, true, '', str_repeat('long', $i % 7 ? 1 : 5000)] as $value) {
        write($value);
        if ($i % 50 === 2) ob_flush();
    }
    $status = ob_get_status();
    ob_end_flush();
    return [md5(ob_get_clean()), $chunks, $status];
});
write('unbuffered');
