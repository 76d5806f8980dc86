<?php // A cycle that only an array has held is collected after array_pop() or array_shift() has taken it out.
class Task {
    public static int $alive = 0;
    public $self;
    public int $cost = 1;
    public function __construct() { $this->self = $this; self::$alive++; }
    public function __destruct() { self::$alive--; }
}
function task(): Task { return new Task; }
function appended(int $count): array { for ($tasks = []; $count--;) $tasks[] = new Task; return $tasks; }
function keyed(int $count): array { for ($tasks = []; $count--;) $tasks["k$count"] = task(); return $tasks; }
function pair(): array { return [new Task, task()]; }
function report(string $way, int $cost): void { gc_collect_cycles(); echo "$way: $cost, ", Task::$alive, " alive\n"; }
function pop_all(array $tasks): int { for ($cost = 0; $tasks;) $cost += array_pop($tasks)->cost; return $cost; }
function shift_all(array $tasks): int { for ($cost = 0; $tasks;) $cost += (int) is_iterable(array_shift($tasks)); return $cost; }
function shift_once(array $tasks): int { return array_shift($tasks)->cost + array_pop($tasks)->cost; }

gc_disable();
report('interpreted', shift_once(appended(3000)));
report('popped', pop_all(appended(3000)));
report('shifted', shift_all(appended(3000)));
report('keyed', pop_all(keyed(3000)));
for ($i = $cost = 0; $i < 3000; $i++) $cost += pop_all(pair());
report('literal', $cost);
