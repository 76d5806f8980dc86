<?php
// Opcache folds the value of a return into its opline. The jump to the finally block goes on naming the temporary that
// held the value, which now has whatever an earlier call left there.

// Leaves a temporary that points into an array so large that freeing it unmaps it.
function leave_pointer(int $last): void
{
    $large = array_fill(0, $last + 1, null);
    $large[$last][0] = 1;
}

function one($a) { try { if (true) return (int) 1.5; } finally { echo '.'; } }
function two($a, $b) { try { if (true) return (int) 2.5; } finally { echo '.'; } }
function none() { try { if (true) return (int) 0.5; } finally { echo '.'; } }

for ($round = 0; $round < 4; $round++) {
    leave_pointer(300000);
    echo none();
    leave_pointer(300000);
    echo one(1);
    leave_pointer(300000);
    echo two(1, 2), "\n";
}
