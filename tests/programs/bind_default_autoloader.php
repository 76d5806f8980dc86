<?php // A file that spl_autoload() loads reads and writes the variables of the function that needed the class.
$folder = sys_get_temp_dir() . '/autoload' . getmypid();
mkdir($folder);
set_include_path($folder);
foreach (['first', 'second', 'third', 'fourth'] as $class) {
    file_put_contents("$folder/$class.php", "<?php class $class {} echo \$unused ?? '-', ' '; \$factor = 7;");
}
function weigh(string $class, int $n): int {
    $unused = $n + 1;
    $factor = 2;
    $object = new $class;
    return $factor * $n;
}
function probe(string $class, int $n): int {
    $unused = $n - 1;
    $factor = 3;
    return (int) class_exists($class) + $factor;
}
function run(string $made, string $probed): int {
    for ($i = $sum = 0; $i < 3000; $i++) {
        $sum += weigh($i == 2900 ? $made : 'stdClass', $i) + probe($i == 2950 ? $probed : 'stdClass', $i);
    }
    return $sum;
}
echo run('stdClass', 'Missing'), "\n";
spl_autoload_register();
echo run('First', 'Second'), "\n";
echo run('Third', 'Fourth'), "\n";
array_map('unlink', glob("$folder/*"));
rmdir($folder);
