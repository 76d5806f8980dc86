<?php // On 8.2 an enum case is not == true.
enum E { case A; }
function eq($a, $b) { return $a == $b; }
$n = 0; for ($i = 0; $i < 2000; $i++) if (eq(E::A, true)) $n++;
echo $n, "\n";
