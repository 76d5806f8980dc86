<?php // Collections fall where a return or break has freed a loop's array, which the engine still takes for live.
final class Ring {
    public $link;
    public function __construct(public $n) { $this->link = $this; }
}
final class Collecting {
    public static int $ended = 0;
    public function __destruct() { if (++self::$ended % 50 === 0) gc_collect_cycles(); }
}
function first($t, $given) {
    foreach ([$given, $t] as $each) return $each;
}
function switched($t) {
    switch ("case $t") { default: return first($t, new Ring($t)); }
}
function nested($t, $given) {
    foreach ([$t, $given] as $outer) {
        foreach ([$given, $outer] as $inner) break 2;
    }
    return $inner;
}
function destructed($t) {
    foreach ([$t, new Collecting] as $each) return $each;
}
function discard($t) { $n = switched($t)->n; }
function discardNested($t) { $n = nested($t, new Ring($t))->n; }

// It leaves the stack full of pointers to a string whose pages are gone.
function litter() { sprintf('', ...array_fill(0, 200, str_repeat('x', 3 << 20))); }

for ($round = $sum = 0; $round < 40; $round++) {
    litter();
    for ($t = 0; $t < 1000; $t++) discard($t);
}
for ($round = 0; $round < 40; $round++) {
    litter();
    for ($t = 0; $t < 1000; $t++) discardNested($t);
}
for ($round = 0; $round < 40; $round++) {
    litter();
    for ($t = 0; $t < 100; $t++) $sum += destructed($t);
}
echo $sum, ' ', Collecting::$ended, "\n";
