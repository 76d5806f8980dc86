<?php

// A function with hundreds of variables keeps them in memory, in loops and between them, whatever they hold.

class Noisy
{
    public function __construct(public int $number)
    {
    }

    public function __destruct()
    {
        echo $this->number % 97 === 0 ? "[$this->number]" : '';
    }
}

$body = '';
for ($k = 0; $k < 240; $k++) {
    $other = '$v' . ($k + 7) % 240;
    $body .= match ($k % 6) {
        0 => "\$v$k = new Noisy(\$i + $k);",
        1 => "\$v$k = $other;",
        2 => "\$v$k = \$i % 3 ? 'a' . \$i : \$i * 0.5;",
        3 => "for (\$j = \$v$k = 0; \$j < 3; \$j++) \$v$k += \$j + \$i;",
        4 => "if (\$i % 5 === 1) unset(\$v$k); else \$v$k = [\$i, $other ?? 0];",
        5 => "\$sum += is_int(\$v$k = \$v" . ($k - 2) . ") ? \$v$k : 0;",
    };
}
$start = implode(' ', array_map(fn ($k) => "\$v$k = $k;", range(0, 239)));
eval("function run(\$n) { \$sum = 0; $start for (\$i = 0; \$i < \$n; \$i++) { $body } return [\$sum, \$v4, \$v2]; }");
for ($round = 0; $round < 4; $round++) {
    echo json_encode(run(150 + $round)), "\n";
}
