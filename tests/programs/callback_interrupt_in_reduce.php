<?php // The memory limit is reached in a compiled callback that has neither a loop nor a call.
// ini: display_errors=0
ini_set('memory_limit', '32M');
register_shutdown_function(function () { echo "shutdown ran\n"; });
function chain(array $ids) { return array_reduce($ids, fn($rest, $id) => [[$id], $rest[1] ?? $id, $rest], null); }
function keep(array $ids) {
    $kept = new SplFixedArray(count($ids));
    return array_filter($ids, fn($id) => $kept[$id] = ['id' => $id]);
}
for ($i = 0; $i < 3000; $i++) keep([0, 1, 2]) && chain([1, 2]);
echo count(keep(range(0, 300000))), "\n";
