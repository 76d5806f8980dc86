<?php // Cyclic temporaries that are returned through a finally block are collected before memory runs out.
ini_set('memory_limit', '32M');
final class Ring {
    public $link;
    public int $n = 1;
    public function __construct() { $this->link = $this; }
}
function make($t) {
    try { return new Ring; } finally { $t++; }
}
function churn($rounds) {
    for ($t = $sum = 0; $t < $rounds; $t++) $sum += strlen(get_class(make($t)));
    return $sum;
}
echo churn(1_000_000), "\n";
