<?php

// The inner function's parameter is not defined where the outer one captures it.
for ($i = $sum = 0; $i < 1000; $i++) {
    $add = fn ($first) => fn ($second) => $first + $second + ($late ?? 0);
    $sum += $add($i)(1);
    if ($i === 900) {
        $late = 3;
    }
}
echo $sum, "\n";
