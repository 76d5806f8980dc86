<?php // Each request has to bind its globals and its classes' statics afresh, and finds them in another state.
$state = getenv('HAZARD_STATE') ?: exit("HAZARD_STATE must name an empty folder\n");
$request = is_file("$state/count") ? (int) file_get_contents("$state/count") : 0;
file_put_contents("$state/count", $request + 1);
if ($request % 3 === 1) $in_frame = [$request];
if ($request % 4 === 2) $GLOBALS['in_table'] = "t$request";
define('START', $request);

class Model {
    const FIRST = START + 1;
    public static $count = START;
    public static function step(): int { return static::$count++ + static::FIRST; }
}
class User extends Model {}
class Order extends Model {
    const FIRST = START * 2;
}

function touch_globals(int $i): string {
    global $in_frame, $in_table, $missing;
    $before = json_encode([$in_frame, $in_table, $missing]);
    [$in_frame, $in_table] = [$i, $in_frame];
    if ($i % 100 === 0) unset($GLOBALS['in_table'], $GLOBALS['in_frame']);
    return $before;
}
function run(): string {
    for ($i = 0, $log = ''; $i < 500; $i++) $log .= touch_globals($i) . ($i % 2 ? User::step() : Order::step());
    return md5($log);
}
echo "$request: ", run(), ' ', json_encode([$in_frame ?? null, array_key_exists('missing', $GLOBALS)]), "\n";
