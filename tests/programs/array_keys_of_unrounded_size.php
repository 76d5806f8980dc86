<?php

// implode() asks for exactly the bytes that it needs, and keys are hashed a word at a time.
$counts = [];
for ($i = 0; $i < 2000; $i++) {
    $key = implode(',', range(0, 1 + $i % 13));
    $counts[$key] = ($counts[$key] ?? 0) + 1;
}
print_r($counts);
