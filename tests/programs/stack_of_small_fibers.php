<?php // Recursion that is hot and deep, in fibers whose C stacks have little room or none to spare.
function depth(int $n): int { return $n == 0 ? 0 : depth($n - 1) + 1; }
function work(): int {
    for ($i = $sum = 0; $i < 3000; $i++) $sum += depth($i % 20);
    return $sum + depth(50000);
}
foreach (['96K', '164K', '256K', '1M'] as $size) {
    ini_set('fiber.stack_size', $size);
    $fiber = new Fiber('work');
    $fiber->start();
    echo $size, ' ', $fiber->getReturn(), "\n";
}
