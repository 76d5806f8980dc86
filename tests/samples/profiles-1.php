<?php

// The files profiles-1-* are what this program left in its cache, as app.php, on each version of PHP.

final class Item
{
    public function __construct(public int|float $price)
    {
    }

    public function cost(int $count): int|float
    {
        return $count > 40000 ? $this->price * 2 : $this->price;
    }
}

function total(int $rounds, Closure $discount): int|float
{
    for ($i = $sum = 0; $i < $rounds; $i++) {
        $sum += $discount((new Item($i > 20000 ? 0.5 : 1))->cost($i));
    }
    return $sum;
}

echo total(60000, fn ($price) => $price - 1), "\n";
