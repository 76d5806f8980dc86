<?php // The default autoloader is first called by name, from compiled code, and its file writes that code's variable.
$folder = sys_get_temp_dir() . '/autoload' . getmypid();
mkdir($folder);
set_include_path($folder);
file_put_contents("$folder/late.php", '<?php class Late {} $step = 1000;');
function run(array $functions): int {
    for ($i = $sum = 0, $step = 1; $i < 3000; $i++) {
        $functions[(int) ($i == 2900)]('Late');
        $sum += $step;
    }
    return $sum;
}
echo run(['strlen', 'spl_autoload']), "\n";
unlink("$folder/late.php");
rmdir($folder);
