<?php // A hot closure from eval() is freed, and others with different code and types take its address.
require __DIR__ . '/support/sweep.php';

class First {} class FirstChild extends First {} class Other {} class OtherChild extends Other {}
function drive(Closure $f, int $n) { $last = null; for ($i = 0; $i < $n; $i++) $last = $f($i); return $last; }

foreach (['$i + 1', '$i - 1', '$i * 3', '"s$i"', '[1, 2]', '[3, 4]', '$i + 2'] as $body) {
    $f = eval("return function (\$i) { return $body; };");
    $result = drive($f, 700);
    unset($f);
    echo show($result), "\n";
}
foreach (['First', 'Other', 'First', 'Other'] as $type) {
    $f = eval("return function ($type \$o) { return 1; };");
    $objects = [new $type, new ("{$type}Child")];
    for ($i = 0; $i < 700; $i++) $f($objects[$i & 1]);
    foreach ([new First, new FirstChild, new Other, new OtherChild] as $object) {
        try { echo $f($object); } catch (TypeError) { echo 0; }
    }
    unset($f);
    echo "\n";
}
