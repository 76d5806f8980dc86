<?php // Method look-up with private shadows, protected members, traits, static calls and many receivers.
require __DIR__ . '/support/sweep.php';

trait Counts { static int $n = 0; function count() { static $calls = 0; return [++$calls, ++self::$n, self::class]; } }
class Base {
    use Counts { count as again; }
    private function secret() { return 'base'; }
    protected function guarded() { return 'guarded'; }
    function reveal($other) { return [$this->secret(), $other->secret(), $other->guarded()]; }
    static function make() { return new static; }
    static function name() { return static::class; }
    function names() { return [self::name(), static::name(), Base::name(), $this->name()]; }
    function take($v) { return $v; }
}
class Open extends Base { function secret() { return 'open'; } function names() { return parent::names(); } }
class ByReference extends Base { protected function guarded() { return 'again'; } }
class Stranger { use Counts; private function secret() {} function take(&$v) { return ++$v; } }
class Magic { function __call($name, $arguments) { return $name; } }
class Yields { function take($v) { yield $v; } }
class Statically { static function take($v, $w = 2) { return static::class; } }
class Closed { private function __construct() {} static function make() { return new self; } }

$family = [new Base, new Open, new ByReference];
$all = [...$family, new Stranger, new Magic, new Yields, new Statically, null];
sweep('from inside', fn ($a, $b) => $a->reveal($b), [new Base, new Base], $family, $all);
sweep('from outside', fn ($o) => $o->secret(), [new Open], $all, [1, 2]);
sweep('static', fn ($o) => [$o->names(), $o::make(), $o::name(), $o::class], [new Base], $family, [1, 2]);
sweep('traits', fn ($o) => [$o->count(), $o->again()], [new Base], $all);
sweep('nullsafe', fn ($o) => [$o?->take(1), isset($o?->x), empty($o?->x)], [new Base], [null, new Base, null, 1]);
sweep('constructor', fn ($class) => [Closed::make(), new $class], ['Base'], ['Open', 'Closed', 'Counts', 'stdClass']);
repeat('many receivers', function ($i) use ($all) { $a = [$i]; return [$all[late($i) ? $i % 5 + 2 : $i % 3]->take($a[0]), $a]; });
