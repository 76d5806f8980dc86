<?php // An extension wraps built-ins while code that calls them is running. Each later call reaches its wrapper.
function run(array $wrapped_at): void {
    for ($i = $sum = 0; $i < 9000; $i++) {
        neighbour_wrap($wrapped_at[$i] ?? 'none');
        $sum += abs($i) + strlen(md5("$i")) + array_sum(array_map(fn($x) => $x, [$i]));
        if ($i % 1000 == 999) echo neighbour_calls(), ' ';
    }
    echo $sum, "\n";
}
run([3000 => 'abs', 5000 => 'md5', 7000 => 'array_map']);
