<?php // Reading and writing declared, typed, readonly, unset and static properties, at sites with one class or many.
require __DIR__ . '/support/sweep.php';

class Typed { public int $int = 0; public float $float = 0; public ?array $list = null; public string $text = ''; public $any; public static int $count = 0; public static $free = []; }
class Heir extends Typed {}
class Frozen { function __construct(public readonly array $list, public readonly Typed $inner) {} function again() { $this->list = []; } function push() { $this->list[] = 1; } }
class Lazy { public int $n; function forget() { unset($this->n); return $this; } function __get($name) { return -1; } function __set($name, $v) { echo '[set]'; } }
class Hidden { private $v = 'hidden'; function own() { return $this->v .= '.'; } static function of($o) { return $o->v; } }
class Shown extends Hidden { public $v = 'shown'; }
class Moved { public $pad; public $v = 'moved'; }
class Guarded { protected $v = 'guarded'; }

sweep('int', function ($v) { $o = new Typed; return [$o->int = $v, $o->int++, --$o->int, $o->int += 1, $o->int /= 2]; }, [1], [...SCALARS, PHP_INT_MAX, 2]);
sweep('float', function ($v) { $o = new Typed; return [$o->float = $v, $o->float %= 3, $o->float++, $o->text .= $v]; }, [1], SCALARS);
sweep('static', fn ($v) => [Typed::$count = $v, Heir::$count++, --Typed::$count, Heir::$count *= 2, isset(Heir::$free), Typed::$free['k'] ?? 0, Heir::$free['k'] = $v], [1], [...SCALARS, PHP_INT_MAX]);
sweep('becomes an array', function ($v) { $o = new Typed; $o->any = $v; $o->list[] = 1; $o->any[] = 2; unset($o->list[0]); return [$o->any, $o->list]; }, [[]], [null, false, [1], 1]);
sweep('quiet', fn ($o) => [isset($o->v), empty($o->v), $o->v ?? '-'], [new Moved], [new Shown, new Hidden, new Moved, new Lazy, null, 1], [1, 2]);
$objects = [new Shown, new Moved, new Hidden, new Guarded, (object) ['v' => 1]];
repeat('many classes', fn ($i) => $objects[$i % (late($i) ? 5 : 2)]->v);
sweep('private shadow', fn ($o) => [Hidden::of($o), strlen($o->own()), $o->v], [new Shown], $objects);
repeat('readonly', function ($i) { $o = new Frozen([$i], new Typed); $o->inner->int = $i; if (late($i)) $i % 2 ? $o->again() : $o->push(); return [$o->list, $o->inner->int]; });
repeat('constructed twice', function ($i) { $o = new Frozen([], new Typed); if (late($i)) $o->__construct([1], $o->inner); return $o->list; });
repeat('unset', function ($i) { $o = late($i) ? (new Lazy)->forget() : new Lazy; $o->n = $i; return $o->n; });
