<?php // A recording that starts after a yield hands a long loop to its region, which then yields.
function sparse(int $count) {
    yield -1;
    for ($i = 0; $i < $count; $i++) {
        if ($i % 700 === 699) yield $i;
    }
}
for ($round = 0; $round < 4; $round++) {
    foreach (sparse(3000) as $key => $value) echo "$key=$value ";
    echo "\n";
}
