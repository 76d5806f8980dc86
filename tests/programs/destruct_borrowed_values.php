<?php // An object that compiled code holds without a count dies at the same moment as in the interpreter.
require __DIR__ . '/support/sweep.php';

class Owner { public $child; static $kept; function drop() { $old = $this->child; $this->child = null; Noisy::mark('dropped'); return $old; } function self() { return $this; } }
function two($a, $b) { $c = $a; Noisy::mark('in'); }
function make(string $name) { $local = new Noisy('local'); return new Noisy($name); }
function scene(string $name, Closure $f): void { repeat($name, function ($i) use ($f) { $f($i); Noisy::mark('.'); return Noisy::flush(); }); }

scene('copy', function () { $a = new Noisy('a'); $b = $a; $a = null; Noisy::mark('1'); unset($b); Noisy::mark('2'); });
scene('element', function () { $a = [new Noisy('x'), new Noisy('y')]; $x = $a[0]; $a = 1; Noisy::mark('1'); $x = 2; });
scene('overwritten element', function () { $a = [new Noisy('x')]; $x = $a[0]; $a[0] = new Noisy('y'); Noisy::mark('1'); unset($a[0]); Noisy::mark('2'); });
scene('property', function () { $o = new Owner; $o->child = new Noisy('c'); $o->drop(); Noisy::mark('1'); });
scene('static', function () { Owner::$kept = new Noisy('s'); $s = Owner::$kept; Owner::$kept = null; Noisy::mark('1'); });
scene('locals', function () { $o = new Owner; $o->child = new Noisy('c'); $n = new Noisy('n'); $c = $o->child; });
scene('arguments', function () { two(new Noisy('a'), new Noisy('b'), new Noisy('extra')); two(new Noisy('a'), new Noisy('b')); });
scene('unused result', function () { make('r'); Noisy::mark('1'); is_object(make('s')); Noisy::mark(make('t')->name); });
scene('temporary receiver', function () { $o = new Owner; $o->child = new Noisy('c'); $o->self()->drop($o = null); Noisy::mark('1'); });
scene('nested members', function () { $o = new Owner; $o->child = [new Noisy('a'), [new Noisy('b')], (object) ['p' => new Noisy('c')], fn () => 1]; $o = null; Noisy::mark('1'); });
scene('foreach', function ($i) { foreach ([new Noisy('a'), new Noisy('b')] as $v) { Noisy::mark('1'); if ($i % 2) break; } Noisy::mark('2'); });
scene('captured', function () { $n = new Noisy('n'); $f = fn () => $n; $n = null; $m = $f(); $f = null; Noisy::mark('1'); });
scene('appears late', function ($i) { $a = [late($i) ? new Noisy('a') : new stdClass, "s$i"]; $s = $a[1]; $a = null; Noisy::mark($s); });
