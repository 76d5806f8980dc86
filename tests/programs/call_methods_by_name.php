<?php // Calls whose method name is a run-time value.
require __DIR__ . '/support/sweep.php';

class Visitor {
    public function visitA($n) { return $n + 1; }
    public function visitB($n) { return $n * 2; }
    public function visitC(int $n, $more = 3) { return $n - $more; }
    public function visitD($n) { return static::class; }
    public function visitE(...$all) { return count($all); }
    public function trace($n) { return array_column(debug_backtrace(0, 2), 'function'); }
    public function fails($n) { throw new LogicException("no $n"); }
    public function needsTwo($a, $b) { return $a; }
    public function byReference(&$n) { return ++$n; }
    public function yields($n) { yield $n; }
    public static function shared($n) { return static::class; }
    protected function guarded($n) { return 'guarded'; }
    private function secret($n) { return 'parent secret'; }
    public function dispatch($name, $n) { return $this->$name($n); }
    public function on($other, $name) { return $other->$name(1); }
}
class Child extends Visitor {
    public function visitA($n) { return -$n; }
    public function secret($n) { return 'child secret'; }
    protected function guarded($n) { return 'child guarded'; }
}
class Sibling extends Visitor {}
class Magic extends Visitor { public function __call($name, $arguments) { return "magic $name"; } }
final class Brief {
    public function __construct(private Noisy $noisy) {}
    public function run($value) { Noisy::mark('run'); return $value; }
}
function &kept(string $name) { static $kept; $kept = $name; return $kept; }

const NAMES = ['visitA', 'VISITB', 'visitc', 'visitD', 'visitE', 'trace', 'fails', 'needsTwo', 'byReference', 'yields',
    'shared', 'guarded', 'secret', 'missing', '', "visitA\0", 'parent::visitA', 1, null, []];
$receivers = [new Visitor, new Child, new Sibling, new Magic];

sweep('outside', fn ($object, $name) => $object->$name(5), [new Visitor, 'visitA'],
    [...$receivers, null, 'Visitor', new ArrayObject, fn () => 1], [...NAMES, 'count', '__invoke']);
sweep('inside', fn ($object, $name) => $object->dispatch($name, 5), [new Child, 'secret'], $receivers, NAMES);
sweep('relatives', fn ($object, $name) => (new Sibling)->on($object, $name), [new Child, 'guarded'], $receivers, NAMES);
sweep('long name', fn ($name) => strlen((new Magic)->$name(1)), ['visitD'], [str_repeat('x', 1024), str_repeat('x', 40000)]);
repeat('built name', fn ($i) => $receivers[$i % 3]->{'visit' . 'ABCDE'[$i % 5]}(late($i) ? "x$i" : $i));
repeat('nested', fn ($i) => $receivers[0]->{'visit' . 'AB'[$i & 1]}($receivers[1]->{'visit' . 'BA'[$i & 1]}($i)));
repeat('name by reference', fn ($i) => $receivers[0]?->{kept('visit' . 'AB'[$i & 1])}($i));
repeat('name changes in place', function ($i) use ($receivers) {
    $name = 'visit' . chr(65 + $i % 2);
    $first = $receivers[0]->$name($i);
    $name[5] = 'D';
    return [$first, $receivers[0]->$name($name = 'gone')];
});
repeat('receiver dies after the call', function ($i) {
    $name = late($i) && $i % 2 ? 'stop' : 'run';
    (new Brief(new Noisy('receiver')))->$name(new Noisy('argument'));
    return Noisy::flush();
});
