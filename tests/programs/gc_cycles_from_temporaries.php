<?php // The collector finds every cycle, though its last outside owner was a temporary or a borrowed value.
require __DIR__ . '/support/sweep.php';

class Node { public $self; public $v = 1; function tied() { $this->self = $this; return $this; } }
function cycle() { $n = new Node; $n->self = $n; return $n; }
function array_cycle() { $a = [1]; $a[1] = &$a; return $a; }
function tie($n) { $n->self = $n; return $n; }

gc_disable();
foreach ([
    'property' => fn () => cycle()->v,
    'type check' => fn () => cycle() instanceof Node,
    'built-in' => fn () => spl_object_id(cycle()) + count(array_cycle()),
    'engine call' => fn () => method_exists(tie(new Node), 'x'),
    'receiver' => fn () => (new Node)->tied()->v,
    'passed on' => fn () => (cycle() ?? 1)?->v,
    'unused' => function () { cycle(); tie(new Node); },
    'foreach' => function () { foreach (array_cycle() as $v); },
    'list' => function () { [$a] = array_cycle(); },
    'variable cleared first' => function () { $x = new Node; $x->self = $x; return [$x][0]->v + (int) ($x = null); },
    'closure' => function () { $f = function () use (&$f) {}; },
] as $name => $leak) {
    echo $name;
    for ($round = 0; $round < 2; $round++) {
        for ($i = 0; $i < WARM_CALLS; $i++) $leak();
        echo ' ', gc_collect_cycles();
    }
    echo "\n";
}
