<?php

// A shop's search box: finds the products nearest to misspelt queries, by edit distance with swapped letters.

declare(strict_types=1);

/** @return list<string> */
function catalogue(): array
{
    $products = [];
    foreach (['compact', 'wireless', 'folding', 'sturdy', 'vintage', 'portable', 'insulated', 'magnetic'] as $kind) {
        foreach (['steel', 'bamboo', 'ceramic', 'leather', 'walnut', 'copper', 'canvas'] as $material) {
            foreach (['kettle', 'desk lamp', 'keyboard', 'backpack', 'bookshelf', 'speaker', 'toolbox'] as $thing) {
                $products[] = "$kind $material $thing";
            }
        }
    }
    return $products;
}

/** @return list<int> */
function letters(string $text): array
{
    return array_map(ord(...), str_split($text));
}

function misspell(string $text): string
{
    $at = mt_rand(0, strlen($text) - 2);
    return match (mt_rand(0, 2)) {
        0 => substr_replace($text, '', $at, 1),
        1 => substr_replace($text, chr(mt_rand(ord('a'), ord('z'))), $at, 1),
        2 => substr_replace($text, $text[$at + 1] . $text[$at], $at, 2),
    };
}

/**
 * The fewest insertions, deletions, replacements and swaps of neighbours that turn one text into the other.
 *
 * @param list<int> $from
 * @param list<int> $to
 */
function distance(array $from, array $to): int
{
    $rows = count($from);
    $columns = count($to);
    $width = $columns + 1;
    $cost = array_fill(0, ($rows + 1) * $width, 0);
    for ($column = 0; $column <= $columns; $column++) {
        $cost[$column] = $column;
    }
    for ($row = 1; $row <= $rows; $row++) {
        $cell = $row * $width;
        $cost[$cell] = $best = $row;
        $letter = $from[$row - 1];
        for ($column = 1; $column <= $columns; $column++) {
            $cell++;
            // An insertion and a deletion both cost 1. Opcache's JIT in 8.4.27 goes wrong if that is added first.
            $above = $cost[$cell - $width];
            if ($above < $best) {
                $best = $above;
            }
            $best++;
            $replaced = $cost[$cell - $width - 1] + (int) ($letter !== $to[$column - 1]);
            if ($replaced < $best) {
                $best = $replaced;
            }
            if ($row > 1 && $column > 1 && $letter === $to[$column - 2] && $from[$row - 2] === $to[$column - 1]) {
                $swapped = $cost[$cell - 2 * $width - 2] + 1;
                if ($swapped < $best) {
                    $best = $swapped;
                }
            }
            $cost[$cell] = $best;
        }
    }
    return $cost[$rows * $width + $columns];
}

mt_srand(2024);
$products = catalogue();
$index = array_map(letters(...), $products);
$searches = max(1, (int) round(80 * (float) ($argv[1] ?? 1)));
$found = 0;
for ($search = 0; $search < $searches; $search++) {
    $wanted = $products[mt_rand(0, count($products) - 1)];
    $query = misspell(misspell(misspell($wanted)));
    $typed = letters($query);
    $distances = array_map(static fn (array $product): int => distance($typed, $product), $index);
    $nearest = $products[array_search(min($distances), $distances, true)];
    $found += (int) ($nearest === $wanted);
    if ($search < 3) {
        echo "\"$query\": did you mean \"$nearest\"?\n";
    }
}
echo "$found of $searches searches found the right one of ", count($products), " products\n";
