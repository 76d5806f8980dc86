<?php // Popped cycles are collected as on the interpreter: where they join new ones, and where nobody wants them.
class Task {
    public static int $alive = 0;
    public $self;
    public int $cost = 1;
    public function __construct() { $this->self = $this; self::$alive++; }
    public function __destruct() { self::$alive--; }
}
function tasks(int $count): array {
    for ($tasks = []; $count--;) $tasks[] = new Task;
    gc_collect_cycles();
    return $tasks;
}
function drain(array $stack): int {
    for ($cost = $i = 0; $stack; $i++) $cost += ($i % 3 === 0 ? new Task : array_pop($stack))->cost;
    return $cost;
}
function discard(array $stack): int {
    for ($count = 0; $stack; $count++) array_pop($stack);
    return $count;
}
foreach (['drain', 'discard'] as $way) {
    echo $way(tasks(5000)), ' done, ';
    gc_collect_cycles();
    echo Task::$alive, " still alive\n";
}
