<?php // Code that is suspended on one stack is replaced from another, and must still be there when it goes on.
function churn(int $job): int {
    $generated = eval("return function (\$n) { for (\$s = 0; \$n--;) \$s += \$n ^ $job; return \$s; };");
    return $generated(2000);
}
function mix($value, Closure $inside) {
    for ($i = $sum = 0; $i < 600; $i++) $sum += $i == 590 ? $inside() : $value + $i;
    return $sum;
}
$replace = function () {
    for ($job = $total = 0; $job < 40; $job++) $total += churn($job) + mix([1, 0.5, '2', true][$job % 4], fn() => 1);
    return $total;
};
echo mix(1, fn() => neighbour_on_own_stack(fn() => mix(2, fn() => neighbour_on_own_stack($replace)))), "\n";
