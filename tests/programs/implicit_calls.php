<?php
// Oplines that call a method on their way. Each method leaves its recorded path late: it changes a type, throws, takes
// a backtrace, or frees something with a destructor.

require __DIR__ . '/support/noisy.php';

function where(): string
{
    return implode(' < ', array_map(fn ($frame) => "{$frame['function']}:" . ($frame['line'] ?? '-'), debug_backtrace()));
}

final class Steps implements Iterator
{
    private int $at = 0;

    public function __construct(private int $count, private string $odd = '', private int $when = 0) {}

    public function rewind(): void { $this->at = 0; }

    public function next(): void
    {
        if (++$this->at === $this->when) $this->misbehave('next');
    }

    public function valid(): bool
    {
        if ($this->at === $this->when) $this->misbehave('valid');
        return $this->at < $this->count;
    }

    public function current(): mixed
    {
        if ($this->at !== $this->when) return $this->at * 2;
        $this->misbehave('current');
        return $this->odd === 'object' ? new Noisy('element', true) : 'late';
    }

    public function key(): mixed
    {
        if ($this->at !== $this->when) return $this->at;
        $this->misbehave('key');
        return 'key';
    }

    private function misbehave(string $method): void
    {
        if ($this->odd === "throw $method") throw new RuntimeException($method);
        if ($this->odd === "trace $method") echo where(), "\n";
        if ($this->odd === "alias $method") $GLOBALS['alias'] = &$GLOBALS['element'];
    }
}

function walk(Steps $steps): string
{
    $sum = 0;
    $last = null;
    try {
        foreach ($steps as $key => $value) {
            $sum += is_int($value) && is_int($key) ? $value + $key : 1;
            $value = null;
            $last = $key;
        }
        foreach ($steps as $value) $sum += is_int($value) ? $value : 1;
    } catch (Exception $e) {
        return "$sum $last {$e->getMessage()} {$e->getLine()}";
    }
    return "$sum $last";
}

for ($round = 0; $round < 6; $round++) echo walk(new Steps(400, '', -1)), "\n";
foreach (['next', 'valid', 'current', 'key'] as $method) {
    foreach (['throw', 'trace'] as $kind) echo walk(new Steps(400, "$kind $method", 390)), "\n";
    unset($alias, $element);
    foreach (new Steps(900, "alias $method", 890) as $position => $element);
    var_dump($alias);
}
echo walk(new Steps(400, 'object', 390)), "\n";

final class Bag implements ArrayAccess, Countable
{
    public array $items = [];

    public function offsetExists(mixed $key): bool
    {
        if ($key === 'trap') throw new RuntimeException('exists');
        return isset($this->items[$key]);
    }

    public function offsetGet(mixed $key): mixed
    {
        $local = $key === 'noisy' ? new Noisy('local', true) : null;
        if ($key === 'trace') return where();
        if ($key === 'drop') $GLOBALS['bag'] = null;
        return $key instanceof Noisy ? $key : $this->items[$key] ?? $key;
    }

    public function offsetSet(mixed $key, mixed $value): void
    {
        if ($key === 'trap') throw new RuntimeException('set');
        if ($key === null) {
            $this->items[] = $value;
        } elseif ($key !== 'lose') {
            $this->items[$key] = $value;
        }
        $value = 0;
        if ($key === 'lose') echo "lost\n";
    }

    public function offsetUnset(mixed $key): void { unset($this->items[$key]); }

    public function count(): int { return count($this->items); }
}

function fill(Bag $bag, array $keys): string
{
    $text = '';
    foreach ($keys as $key) {
        try {
            $bag[$key] = $key === 'lose' || $key === 'trap' ? new Noisy("value for $key") : "v$key";
            $bag[] = count($bag);
            $found = isset($bag[$key]);
            if (isset($bag["x$key"])) $text .= '!';
            unset($bag[$key]);
            $text = substr($text . $bag["$key"] . $found . gettype($bag['12']), -200);
        } catch (Exception $e) {
            $text .= $e->getMessage();
        }
    }
    return $text . count($bag);
}

$keys = range(1000, 1600);
echo fill(new Bag, $keys), "\n", fill(new Bag, [...$keys, 'trap', 'lose', 'noisy', 'trace', 7]), "\n";

$bag = new Bag;
$bag->items = [new Noisy('item')];
for ($i = 0; $i < 700; $i++) {
    $got = $bag[$i < 699 ? 'plain' : 'drop'];
}
echo "$got\n";

function by_object(Bag $bag, int $i): int
{
    return is_object($bag[$i > 695 ? new Noisy("key $i") : $i]) ? 1 : 0;
}
$bag = new Bag;
for ($i = $objects = 0; $i < 700; $i++) $objects += by_object($bag, $i);
echo $objects, "\n";
