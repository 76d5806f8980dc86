<?php // So many answers about classes that they share entries of the class cache. Some last, and some do not.
$state = getenv('HAZARD_STATE') ?: exit("HAZARD_STATE must name an empty folder\n");
$request = is_file("$state/count") ? (int) file_get_contents("$state/count") : 0;
file_put_contents("$state/count", $request + 1);

// Without opcache nothing lasts, and each request compiles them all again.
$kept = ini_get('opcache.enable') ? 240 : 30;

function declarations(string $prefix, int $count, int $shift): string {
    for ($source = '', $n = 0; $n < $count; $n++) {
        $k = $n + $shift;
        $source .= "class $prefix$n implements Mark" . $k % 6 . ' {' . ($k % 2 ? 'public $pad = 0;' : '') . "
            use Scaling" . $k % 120 . ";
            const FACTOR = $k;
            public \$size = $k;
            function one() { return strlen(static::class) + $k; }
            function two() { return \$this->size * 2; }
            function adder() { return fn (\$x) => \$x + \$this->size; }
        }\n";
    }
    return $source;
}
if (!is_file("$state/classes.php")) {
    $marks = implode(array_map(fn ($n) => "interface Mark$n {}", range(0, 5)));
    // Each trait's closure has one set of oplines, and several scopes.
    $traits = implode(array_map(fn ($n) => "trait Scaling$n { function scaler() { return fn (\$x) => \$x * self::FACTOR; } }", range(0, 119)));
    file_put_contents("$state/classes.php", "<?php $marks $traits" . declarations('Kept', $kept, 0));
}
require "$state/classes.php";
eval(declarations('Brief', 30, $request));

function weigh(object $o): int {
    $marks = ($o instanceof Mark0) + 2 * ($o instanceof Mark1) + 3 * ($o instanceof Mark2) + 4 * ($o instanceof Mark3)
        + 5 * ($o instanceof Mark4) + 6 * ($o instanceof Mark5);
    $name = $marks % 2 ? 'one' : 'TWO';
    return $marks + $o->size + $o->one() + $o->two() + $o->$name() + $o->adder()(1) + array_map($o->scaler(), [2])[0];
}
for ($objects = [], $n = 0; $n < $kept; $n++) array_push($objects, new ("Kept$n"), new ('Brief' . $n % 30));
for ($sum = $round = 0; $round < 3; $round++) {
    foreach ($request % 3 ? $objects : array_reverse($objects) as $object) $sum = ($sum * 31 + weigh($object)) % 1000003;
}
echo "$request: $sum\n";
