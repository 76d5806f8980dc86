<?php // Code that is hot on plain properties meets hooks, asymmetric visibility and lazy objects.
require __DIR__ . '/support/sweep.php';

class Plain { public int $n = 1; public array $list = []; public int $late; function bump() { $this->n++; $this->late = 4; return $this->n + $this->late; } }
class Hooked extends Plain { public int $n = 1 { get => $this->n * 10; set => $value + 1; } }
class Fenced { public private(set) int $n = 1; public protected(set) array $list = []; function bump() { return ++$this->n; } }
class Inside extends Fenced { function bump() { $this->list[] = 1; return $this->n++; } }

function make(string $kind): object {
    $class = new ReflectionClass(Plain::class);
    return match ($kind) {
        'ghost' => $class->newLazyGhost(function ($o) { echo '[init]'; $o->n = 7; }),
        'proxy' => $class->newLazyProxy(function () { echo '[init]'; return new Plain; }),
        default => new $kind,
    };
}
$kinds = ['Plain', 'Hooked', 'Fenced', 'Inside', 'ghost', 'proxy'];
sweep('read', fn ($kind) => [make($kind)->n, isset(make($kind)->n), (clone make($kind))->n], ['Plain'], $kinds, [1, 2]);
sweep('write', function ($kind) { $o = make($kind); $o->n = 3; $o->n += 2; return $o->n; }, ['Plain'], $kinds, [1, 2]);
sweep('element', function ($kind) { $o = make($kind); $o->list[] = 3; return $o->list; }, ['Plain'], $kinds, [1, 2]);
sweep('$this', function ($kind) { $o = make($kind); return [$o->bump(), $o->bump()]; }, ['Plain'], $kinds, [1, 2]);
