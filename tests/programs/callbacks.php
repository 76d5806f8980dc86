<?php
// Built-ins that call a closure for each element, once both they and the closure are hot.

final class Noisy
{
    public function __construct(public int $number) {}

    public function __destruct() { echo "free $this->number\n"; }
}

final class Scaler
{
    private int $factor = 3;

    public function scale(int $number): int { return $number * $this->factor; }

    public static function order(int $a, int $b): int { return $a % 7 <=> $b % 7; }
}

function run(array $list, int $round): array
{
    $late = $round >= 398;
    $results = [];
    $results[] = array_map(fn (int $n): float => $n, $list);
    $results[] = array_map((new Scaler)->scale(...), $list);
    $results[] = array_map(fn ($n) => $late && $n == 3 ? array_column(debug_backtrace(), 'function') : $n, $list);
    $results[] = array_filter($list, fn ($n) => $n % 2);
    $results[] = array_filter($list, fn ($key) => $key !== 1, ARRAY_FILTER_USE_KEY);
    $results[] = array_filter($list, fn ($n, $key) => $n > 2 && $key !== 'b', ARRAY_FILTER_USE_BOTH);
    $results[] = array_filter($list, fn () => func_num_args());
    $results[] = array_reduce($list, fn ($carry, $n) => [...$carry ?? [], $n]);
    $results[] = array_reduce($list, fn ($carry, $n) => $late ? new Noisy((int) $n) : $carry + $n, 0) === 0;
    $sorted = $list;
    usort($sorted, Scaler::order(...));
    $results[] = $sorted;
    $sorted = $list;
    uasort($sorted, fn ($a, $b) => $b % 3 <=> $a % 3);
    $results[] = $sorted;
    uksort($sorted, function ($a, $b): int {
        $inner = [2, 1];
        usort($inner, fn ($x, $y) => $x <=> $y);
        return strcmp((string) $a, (string) $b) * $inner[0];
    });
    $results[] = $sorted;
    usort($sorted, fn ($a, $b) => $late ? $a > $b : $a <=> $b);
    $results[] = $sorted;
    foreach ($results as &$result) {
        if (is_array($result)) $result[] = 'next';
    }
    return $results;
}

$shared = 3;
$holes = [5, 4, 3, 2];
unset($holes[1]);
$lists = [[8, 1, 15, 3, 22, 9], ['a' => 3, 'b' => 10, 7 => 5], [&$shared, 17], $holes, [], ['3', 4.0]];
for ($round = 0; $round < 400; $round++) {
    foreach ($round < 397 ? array_slice($lists, 0, 2) : $lists as $list) {
        $results = run($list, $round);
        if ($round >= 397) echo json_encode($results, JSON_PRESERVE_ZERO_FRACTION), "\n";
    }
}

function failing(int $round): void
{
    $check = function (int $a, int $b = 0) use ($round): int {
        if ($round > 397 && $a === 3) throw new RuntimeException("at $round");
        return $a - $b;
    };
    $list = [1, 4, 3, $round > 398 ? 'text' : 2];
    try { array_map($check, $list); } catch (Throwable $e) { echo $e->getMessage(), "\n"; }
    try { array_filter($list, $check); } catch (Throwable $e) { echo $e->getTraceAsString(), "\n"; }
    try { array_reduce($list, $check, 8); } catch (Throwable $e) { echo $e->getMessage(), "\n"; }
    try { usort($list, $check); } catch (Throwable $e) { echo $e->getMessage(), json_encode($list), "\n"; }
}
for ($round = 0; $round < 400; $round++) failing($round);

// Sorts take turns in two fibers.
function sorter(int $sign): Fiber
{
    return new Fiber(function () use ($sign) {
        for ($round = 0; $round < 300; $round++) {
            $list = [3, 1, 2];
            usort($list, function ($a, $b) use ($sign): int {
                return ($a <=> $b) * $sign;
            });
            Fiber::suspend();
        }
        echo json_encode($list), "\n";
    });
}
[$up, $down] = [sorter(1), sorter(-1)];
for ($up->start(), $down->start(); !$up->isTerminated(); $up->resume(), $down->resume());
