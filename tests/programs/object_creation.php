<?php // new, clone and instanceof, with defaults, constructors that throw, and classes of every kind.
require __DIR__ . '/support/sweep.php';

const START = 5;
interface Marked {}
enum Level implements Marked { case Low; }
class Point implements Marked { public $x = START; public $tags = ['t']; public int $unset; }
final class Pixel extends Point {}
class Wide { public $a = 1, $b = 2, $c, $d, $e, $f, $g, $h, $i, $j, $k, $l, $m = [START]; }
class Deep { function __construct(public Point $p) {} function __clone() { $this->p = clone $this->p; } }
class Fails { function __construct($fails) { if ($fails) throw new DomainException('no'); } function __destruct() { Noisy::mark('d'); } }

repeat('defaults', function ($i) { $p = new Point; $p->tags[] = $i; return [(array) $p, (array) new Point, (new Wide)->m]; });
repeat('arguments without a constructor', fn ($i) => (new Point(Noisy::mark('arg'), "s$i"))->x . Noisy::flush());
repeat('clone between stores', function ($i) { $p = new Point; $p->x = "a$i"; $q = clone $p; $p->x = "b$i"; $q->tags[] = 1; return [(array) $p, (array) $q]; });
repeat('__clone', function ($i) { $a = new Deep(new Point); $b = clone $a; $b->p->x = $i; return [$a->p->x, $b->p->x]; });
repeat('constructor throws', function ($i) { new Fails(late($i) && $i % 2); return Noisy::flush(); });
$values = [new Point, new Pixel, new Wide, Level::Low, new ArrayObject, fn () => 1, null, 'Point'];
sweep('instanceof', fn ($v) => [$v instanceof Point, $v instanceof Pixel, $v instanceof Marked, $v instanceof Missing], [new Point], $values, [1, 2]);
sweep('clone', fn ($v) => clone $v, [new Point], $values);
