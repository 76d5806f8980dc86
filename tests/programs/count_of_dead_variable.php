<?php

// A variable that is never read again still has its count on a string.

function last_count(array $table, string $text): string
{
    ob_start();
    $copy = $text;
    foreach ($table as $key => $value) {
        debug_zval_dump($key, $value, $text);
    }
    return ob_get_clean();
}

for ($round = 0; $round < 1000; $round++) {
    $last = last_count(["key $round" => "value $round"], "text $round");
}
echo $last;
