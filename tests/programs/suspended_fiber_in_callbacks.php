<?php // Fibers that are abandoned in a callback, an implicit call or a generator are collected as on the interpreter.
class Task implements ArrayAccess, Countable {
    public static int $destroyed = 0;
    public Fiber $fiber;
    function offsetGet($key): mixed { return Fiber::suspend(); }
    function offsetExists($key): bool { return true; }
    function offsetSet($key, $value): void { Fiber::suspend(); }
    function offsetUnset($key): void {}
    function count(): int { Fiber::suspend(); return 1; }
    function steps() { yield Fiber::suspend(); }
    function __destruct() { self::$destroyed++; }
}
$ways = [
    'map' => fn($task) => array_map(function () use ($task) { Fiber::suspend(); }, [1]),
    'sort' => function ($task) { $list = [1, 2]; usort($list, function () use ($task): int { Fiber::suspend(); return 1; }); },
    'closure' => fn($task) => (function () use ($task) { Fiber::suspend(); })(),
    'extra' => fn($task) => (function () { Fiber::suspend(); })($task, [$task]),
    'pending' => fn($task) => array_merge([$task], [Fiber::suspend()]),
    'get' => fn($task) => $task[0],
    'set' => fn($task) => $task[0] = 1,
    'count' => fn($task) => count($task),
    'generator' => function ($task) { foreach ($task->steps() as $step); },
];
foreach ($ways as $name => $way) {
    Task::$destroyed = 0;
    for ($n = 0; $n < 300; $n++) {
        $task = new Task;
        $task->fiber = new Fiber($way);
        $task->fiber->start($task);
        unset($task);
        if ($n % 10 == 9) gc_collect_cycles();
    }
    echo $name, ' ', Task::$destroyed, "\n";
}
