<?php // A finally block is reached with a result on its way, and with none, whose slot then holds a freed string.
function make(int $i) { return [$i, new stdClass]; }
function parse(int $i) {
    try {
        if ($i % 2) return make($i);
        $length = strlen(str_repeat('x', $i % 50 + 3000000 * ($i % 1000 == 998)) . $i);
    } finally {
        $done = true;
    }
    return [$length];
}
for ($i = $sum = 0; $i < 5000; $i++) $sum += parse($i)[0];
echo $sum, "\n";
