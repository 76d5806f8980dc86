<?php

// Each arm loads and tests the tag of a reference whose payload was loaded before the branch.

function touch_it(&$target)
{
}

function count_down(): void
{
    $number = 9;
    for ($round = 0; $round < 32; $round++) {
        for ($step = 0, $last = $round & 7; $step <= $last; ++$step) {
            if ($round % 31 === 24) {
                break;
            }
            $number = ($number * 31 + touch_it($number)) % 1000003;
        }
        if ($round !== 6) {
            $number = 0;
        } else {
            $before = $number--;
        }
        echo serialize([$number ?? null]), "\n";
    }
}
count_down();
