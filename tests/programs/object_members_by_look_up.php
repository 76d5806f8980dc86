<?php // Members that compiled code looks up as it runs: dynamic properties, and those of `static`.
require __DIR__ . '/support/sweep.php';

#[AllowDynamicProperties]
class Open {
    public $shown = 'shown';
    protected $guarded = 'guarded';
    private $hidden = 'hidden';
    public static function peek(object $other, string $name) { return [isset($other->$name), $other->$name ?? 'none']; }
}
class Heir extends Open {}
class Stranger {
    public static function peek(object $other, string $name) { return [isset($other->$name), $other->$name ?? 'none']; }
}
#[AllowDynamicProperties]
class Magic {
    private $hidden = 'hidden';
    public function __isset($name) { return true; }
    public function __get($name) { return "magic $name"; }
}
function with(object $object, string $name): object {
    $object->$name = "dynamic $name";
    return $object;
}
$plain = [new Open(), with(new Open(), 'added'), with(new Heir(), 'hidden'), new Heir(), (object) ['added' => null], with(new Magic(), 'added')];
$names = ['shown', 'guarded', 'hidden', 'added'];
repeat('by a constant name', function (int $i) use ($plain): array {
    $object = late($i) ? new Magic() : $plain[$i % 6];
    return [isset($object->added), empty($object->added), $object->added ?? 'none'];
});
repeat('that is read', fn (int $i) => $plain[late($i) ? $i % 6 : [1, 4, 5][$i % 3]]->added);
sweep('from outside', fn ($object, $name) => Stranger::peek($object, $name), [$plain[0], 'hidden'], $plain, $names);
sweep('from within', fn ($object, $name) => Open::peek($object, $name), [$plain[1], 'added'], $plain, $names);
repeat('of what may be no object', function (int $i) use ($plain): array {
    $object = [$plain[0], null, "s$i", [$i], $plain[0]][$i % 5];
    if ($i % 7 === 0) unset($object);
    return [isset($object->shown), empty($object->shown) ? 1 : 2, $object->shown ?? 'none', isset([$i % 2 ? new Open() : "t$i"][0]->shown)];
});

abstract class Model {
    const NAME = 'model';
    protected const LATE = [self::NAME, LATER];
    protected static array $counts = [];
    public static int $total = 0;
    private static $own = 'own';
    public static function count(int $i): array {
        static::$counts[static::NAME] = (static::$counts[static::NAME] ?? 0) + 1;
        static::$total += $i;
        return [static::$counts, static::$total++, isset(static::$total), static::LATE, static::$own];
    }
}
class First extends Model {}
class Second extends Model { const NAME = 'second'; }
class Third extends Second { protected const LATE = LATER . 3; }
class Apart extends Model {
    protected static array $counts = ['apart' => 0];
    public static $own = 'public';
}
class Closed extends Model { private static $own = 'closed'; }
class Broken extends Model { public static $other = UNDEFINED; }
define('LATER', 'later');
repeat('static', fn (int $i) => (late($i) ? [Apart::class, Closed::class, Broken::class] : [First::class, Second::class, Third::class])[$i % 3]::count($i));

repeat('defined', function (int $i): array {
    if ($i === WARM_CALLS + 2) define('UNRELATED', 1);
    if ($i === WARM_CALLS + 3) define('SOON', 2);
    return [defined('SOON'), defined('LATER'), defined('SOON') ? SOON : 0];
});
repeat('globals', function (int $i): array {
    if ($i % 5 === 0) unset($GLOBALS['passing']);
    if ($i % 5 === 2) $GLOBALS['passing'] = "p$i";
    $names = $GLOBALS['names'];
    $GLOBALS['names'] = [$i];
    return [isset($GLOBALS['passing']), $GLOBALS['passing'] ?? 'none', $names, isset($_GET['none']), late($i) ? $GLOBALS['passing'] : 0];
});
repeat('fixed array', function (int $i): array {
    static $array = new SplFixedArray(2);
    $array[0] = $i;
    $before = (array) $array;
    $array[0] = -$i;
    $array[1] = $i % 2 ? "s$i" : null;
    return [$before, (array) $array];
});
