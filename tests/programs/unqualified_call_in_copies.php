<?php // Copies of a function have run-time caches of their own, so each decides for itself what a name means.
namespace App;
function total(int $n) { for ($i = $sum = 0; $i < $n; $i++) $sum += abs(-$i) + min($i, 5); return $sum; }
trait Totals {
    function total(int $n) { for ($i = $sum = 0; $i < $n; $i++) $sum += abs(-$i) + min($i, 5); return $sum; }
}
class Report { use Totals { total as again; } }
$copy = total(...);
$report = new Report;
echo $copy(3000), ' ', $report->total(3000), "\n";
eval('namespace App; function abs($x) { return 1; } function min($x, $y) { return 2; }');
for ($round = 0; $round < 3; $round++) {
    echo total(3000), ' ', $copy(3000), ' ', $report->again(3000), ' ', $report->total(3000), "\n";
}
