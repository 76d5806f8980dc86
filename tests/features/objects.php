<?php

declare(strict_types=1);

use Tracejit\Tests\Context;
use Tracejit\Tests\Features\IrDump;

require_once __DIR__ . '/support/IrDump.php';

$declarations = <<<'PHP'
    final class Vec {
        function __construct(public float $x, public float $y) {}
        function plus(Vec $other): Vec { return new Vec($this->x + $other->x, $this->y + $other->y); }
    }
    final class Segment { function __construct(public Vec $from, public Vec $to) {} }
    final class Bag implements ArrayAccess, Countable {
        private array $items = [1, 2, 3, 4];
        function offsetGet($key): mixed { return $this->items[$key]; }
        function offsetSet($key, $value): void { $this->items[$key] = $value; }
        function offsetExists($key): bool { return isset($this->items[$key]); }
        function offsetUnset($key): void { unset($this->items[$key]); }
        function count(): int { return count($this->items); }
    }
    final class UpTo implements Iterator {
        private int $at = 0;
        function __construct(private int $end) {}
        function current(): mixed { return $this->at; }
        function key(): mixed { return $this->at; }
        function next(): void { $this->at++; }
        function rewind(): void { $this->at = 0; }
        function valid(): bool { return $this->at < $this->end; }
    }
    function divide(int $a, int $b): array { return [intdiv($a, $b), $a % $b]; }
    function upTo(int $end) { for ($i = 0; $i < $end; $i++) yield $i; }
    PHP;

/** The steady part of a function's loop, once the function has given the interpreter's result. */
$steadyBody = static function (Context $t, string $statements, array $ini = []) use ($declarations): string {
    $source = "$declarations function f(int \$n) { \$sum = 0; $statements return \$sum; } echo f(20000);";
    return IrDump::of('f', $t->matchesInterpreter($source, $ini + ['tracejit.dump' => 'ir'])->stderr)->steadyBody();
};

$tests = [];

$temporaries = [
    'an object' => '$sum += (new Vec($i, 1))->plus(new Vec(2, $i))->x;',
    'an object in an object' => '$sum += (new Segment(new Vec($i, 1), new Vec(2, $i)))->to->y;',
    'an object from either branch' => '$sum += ($i & 1 ? new Vec($i, 1) : new Vec(2, $i))->x;',
    'a returned pair' => '[$quotient, $rest] = divide($i, 7); $sum += $quotient + $rest;',
];
foreach ($temporaries as $kind => $statement) {
    $tests["$kind that does not escape is not allocated"] = function (Context $t) use ($statement, $steadyBody): void {
        $loop = "for (\$i = 0; \$i < \$n; \$i++) { $statement }";
        $t->contains('call @', $steadyBody($t, $loop, ['tracejit.disable_passes' => 'escape']));
        $t->lacks('call @', $steadyBody($t, $loop));
    };
}

$loops = [
    'ArrayAccess and Countable' => '$bag = new Bag();
        for ($i = 0; $i < $n; $i++) { $bag[$i & 3] = $i; $sum += $bag[1] + count($bag) + isset($bag[$i & 7]); }',
    'foreach over an Iterator' => 'foreach (new UpTo($n) as $key => $value) $sum += $key + $value;',
    'foreach over a generator' => 'foreach (upTo($n) as $value) $sum += $value;',
    'foreach by reference' => '$list = range(1, $n); foreach ($list as &$value) $sum += $value++;',
    'a dynamic property' => '$record = new stdClass(); $record->total = 0;
        for ($i = 0; $i < $n; $i++) { $record->total = $i; $sum += $record->total; }',
];
foreach ($loops as $kind => $loop) {
    $tests["$kind needs neither a handler nor a call"] = function (Context $t) use ($loop, $steadyBody): void {
        $body = $steadyBody($t, $loop);
        $t->lacks('call.handler', $body);
        $t->lacks('call.region', $body);
    };
}

return $tests + [
    'a method that is named at run time needs no handler' => function (Context $t) use ($steadyBody): void {
        $t->lacks('call.handler', $steadyBody($t, '$bag = new Bag(); $verbs = ["Get", "EXISTS"];
            for ($i = 0; $i < $n; $i++) $sum += $bag->{"offset" . $verbs[$i & 1]}($i & 3);'));
    },
    'a region that keeps calling is compiled again with its callee inlined' => function (Context $t): void {
        $steps = str_repeat('$x = ($x * 31 + 7) & 0xffff;', 15);
        $source = "function step(\$x) { $steps return \$x; } function twice(\$x) { return step(step(\$x)); }
            echo array_sum(array_map('twice', range(1, (int) \$argv[1])));";
        $dump = ['tracejit.dump' => 'ir'];
        $short = $t->run($source, $dump, ['20000']);
        $t->contains('call.region', IrDump::of('twice', $short->stderr)->text());
        $long = $t->matchesInterpreter($source, $dump, ['400000']);
        $t->lacks('call.region', IrDump::of('twice', $long->stderr)->text());
        $t->same([0, 1], [$short->stats['exits']['hot'] ?? 0, $long->stats['exits']['hot']], 'the hot exits');
    },

    'a tag that is loaded again after a join protects its payload' => function (Context $t): void {
        $ini = ['tracejit.hot_loop' => 6, 'tracejit.hot_func' => 12, 'tracejit.hot_side_exit' => 5];
        $run = $t->matchesInterpreter(<<<'PHP'
            class Cloned {
                public $weight = 0.5, $peer = null;
                function __clone() {}
            }
            function f($object) {
                for ($t = 0; $t < 99; $t++) {
                    $object = clone $object;
                    if ($t % 3 === 0) $object->weight *= 0.5;
                    $size = ($object->peer?->size ?? 0) & 65535;
                    if ($t > 90) extract(['size' => 0]);
                }
                return $object->weight;
            }
            echo f(new Cloned());
            PHP, $ini, opcache: true);
        $t->true($run->ranCompiledCode(), 'compiled code ran');
    },
];
