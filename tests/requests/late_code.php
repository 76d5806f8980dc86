<?php // A filter's close handler loads and frees hot code, and leaves a fiber and a generator for the engine to unwind.
$state = getenv('HAZARD_STATE') ?: exit("HAZARD_STATE must name an empty folder\n");
if (is_file("$state/late")) readfile("$state/late");
file_put_contents("$state/late", '');
function note($value) { error_log("$value\n", 3, getenv('HAZARD_STATE') . '/late'); }
function summer($operator) {
    return eval("return function () { for (\$i = \$sum = 1; \$i < 3000; \$i++) \$sum = \$sum $operator \$i; return \$sum; };");
}
class Filter extends php_user_filter {
    public static $early;
    public static $left;
    function filter($in, $out, &$consumed, $closing): int { return PSFS_PASS_ON; }
    function onClose(): void {
        note((self::$early)());
        self::$early = null;
        foreach (['-', '^', '|'] as $operator) note(summer($operator)());
        $generator = (function () { try { for ($n = 0;; $n++) yield $n; } finally { note("generator $n"); } })();
        $fiber = new Fiber(function () { try { for ($n = 0;; $n++) Fiber::suspend(); } finally { note("fiber $n"); } });
        for ($fiber->start(); $generator->current() < 3000; $generator->next()) $fiber->resume();
        self::$left = new ArrayObject([$generator, $fiber]);
    }
}
stream_filter_register('late', Filter::class);
$GLOBALS['keep'] = [$stream = fopen('php://memory', 'w')];
stream_filter_append($stream, 'late', STREAM_FILTER_WRITE);
Filter::$early = summer('+');
echo (Filter::$early)(), "\n";
