<?php // A cycle that array_pop() takes off a stack is collected, or lost, as on the interpreter.
class Task {
    public static int $alive = 0;
    public $self;
    public int $cost = 1;
    public function __construct() { $this->self = $this; self::$alive++; }
    public function __destruct() { self::$alive--; }
}
function drain(array $stack): int {
    for ($cost = 0; $stack;) $cost += array_pop($stack)->cost;
    return $cost;
}
function tasks(int $count): array {
    for ($tasks = []; $count--;) $tasks[] = new Task;
    gc_collect_cycles();
    return $tasks;
}
echo drain(tasks(5000)), ' done, ';
gc_collect_cycles();
echo Task::$alive, " still alive\n";
