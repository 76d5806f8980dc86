<?php // Generators and fibers suspend with borrowed values, half-made calls and loops in progress.
require __DIR__ . '/support/sweep.php';

class Source { public array $items = []; function each() { foreach ($this->items as $k => $v) yield $k => $v; } }
function join3($a, $b, $c) { return "$a|$b|$c"; }
function in_arguments(string $s) { for ($n = 0; $n < 2; $n++) $s = join3($s, yield $n, join3($n, yield $s, "t$n")); return $s; }
function pause($v) { return Fiber::suspend($v); }

repeat('method of a temporary', function ($i) { $s = new Source; $s->items = ["k$i" => "v$i", 2]; $g = $s->each(); $out = []; foreach ($g as $k => $v) { $s->items = []; $out[] = "$k$v"; } return $out; });
repeat('yield in arguments', function ($i) { $g = in_arguments("s$i"); while ($g->valid()) $g->send($i); return $g->getReturn(); });
repeat('abandoned in arguments', function ($i) { $g = in_arguments("s$i"); $g->send("x$i"); return late($i) ? $g->throw(new LogicException('stop')) : $g->current(); });
$source = new Source;
$fiber = new Fiber(function () use ($source) {
    for ($n = 0; ; $n++) { $first = $source->items[0]; $source->items[1] = join3($first, pause($n), $source->items[0]); }
});
$source->items = ['start'];
$fiber->start();
repeat('fiber', function ($i) use ($source, $fiber) { $source->items = ["a$i"]; return [$fiber->resume("r$i"), $source->items]; });
