<?php // Drivers that make a closure hot on ordinary arguments and then give it edge values.

const WARM_CALLS = 400;
const INTS = [0, 1, -1, 2, -7, 63, 64, 255, 256, 1 << 53 | 1, PHP_INT_MAX, PHP_INT_MIN];
const FLOATS = [0.0, -0.0, 1.0, -1.5, 2.5, 1e19, -9.2233720368547758E+18, 5e-324, 1.7e308, INF, -INF, NAN];
const STRINGS = ['', '0', '1', 'a', 'A', "\0", "\xff", '00', ' 1', '1 ', '1e3', '1.5', '-0', '12ab', 'a b,a', '9223372036854775808'];
const SCALARS = [null, false, true, 0, 1, -1, 0.0, 1.5, NAN, '', '0', '1', 'a'];

function show(mixed $value): string {
    return match (true) {
        $value instanceof UnitEnum => $value->name,
        is_object($value) => get_debug_type($value),
        is_resource($value) => 'resource',
        is_array($value) => '[' . implode(',', array_map(fn ($k, $v) => show($k) . ':' . show($v), array_keys($value), $value)) . ']',
        is_string($value) => '"' . addcslashes($value, "\0..\37\177..\377") . '"',
        default => var_export($value, true),
    };
}

// Diagnostics are part of the output, with their lines but without the file's path.
set_error_handler(function (int $level, string $message, string $file, int $line): void {
    echo '{', str_replace(dirname(__DIR__), '', $message), " @$line}";
});

function attempt(Closure $subject, mixed ...$arguments): void {
    try {
        echo show($subject(...$arguments)), ' ';
    } catch (Throwable $e) {
        echo '<', $e::class, ': ', str_replace(dirname(__DIR__), '', $e->getMessage()), " @{$e->getLine()}> ";
    }
}

/** Calls $subject with $usual until it is hot, and then with every combination of one value from each axis. */
function sweep(string $name, Closure $subject, array $usual, array ...$axes): void {
    for ($i = 0; $i < WARM_CALLS; $i++) $subject(...$usual);
    $combinations = [[]];
    foreach ($axes as $axis) {
        $longer = [];
        foreach ($combinations as $start) foreach ($axis as $value) $longer[] = [...$start, $value];
        $combinations = $longer;
    }
    echo "$name: ";
    foreach ($combinations as $arguments) attempt($subject, ...$arguments);
    echo "\n";
}

/** Calls $subject with each number in turn, and prints a digest of all its results and the last few in full. */
function repeat(string $name, Closure $subject): void {
    $results = [];
    for ($i = 0; $i < WARM_CALLS; $i++) $results[] = $subject($i);
    echo "$name: ", md5(serialize($results)), ' ';
    for (; $i < WARM_CALLS + 6; $i++) attempt($subject, $i);
    echo "\n";
}

/** True once repeat() has warmed its subject up. */
function late(int $i): bool {
    return $i > WARM_CALLS;
}

/** Logs its destruction. */
final class Noisy {
    public static string $log = '';
    public mixed $held = null;
    public function __construct(public string $name) {}
    public function __destruct() { self::$log .= "~$this->name"; }
    public static function mark(string $text): void { self::$log .= $text; }
    public static function flush(): string { [$log, self::$log] = [self::$log, '']; return $log; }
}
