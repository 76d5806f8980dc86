<?php // A return from a finally block frees the cyclic result that was on its way.
class Ring {
    public static int $alive = 0;
    public $self;
    function __construct() { $this->self = $this; self::$alive++; }
    function __destruct() { self::$alive--; }
}
function make(int $i) { return $i % 2 ? new Ring : [new stdClass]; }
function replace(int $i) {
    try {
        return make($i);
    } finally {
        if ($i % 3) return [$i];
    }
}
for ($i = $arrays = 0; $i < 3000; $i++) $arrays += (int) is_array(replace($i));
gc_collect_cycles();
echo $arrays, ' ', Ring::$alive, "\n";
