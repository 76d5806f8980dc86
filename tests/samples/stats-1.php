<?php

// Release 0.1.0 wrote stats-1.json for this program with tracejit.profile=full. Only the path was changed there.

declare(strict_types=1);

function total(string $price): int
{
    for ($i = $sum = 0; $i < 6_000_000; $i++) {
        $sum += $price;
    }
    return $sum;
}

echo total('12'), "\n";
