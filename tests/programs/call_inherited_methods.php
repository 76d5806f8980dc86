<?php

// Sites whose many classes have all inherited one method or constructor, until one comes that has not.

require __DIR__ . '/support/sweep.php';

abstract class Model
{
    public array $tags = ['a'];
    public int $unset;

    public function __construct(public int $id = 0)
    {
    }

    public function name(&$calls): string
    {
        return static::class . $this->id . ++$calls;
    }

    public static function table(): string
    {
        return static::class;
    }

    protected static function guarded(): string
    {
        return 'guarded ' . static::class;
    }

    public static function make(int $id): static
    {
        return new static($id);
    }

    public function describe(): array
    {
        return [static::table(), static::guarded(), $this->table(), $this->secret()];
    }

    private function secret(): string
    {
        return 'secret';
    }
}

$heirs = [];
for ($number = 0; $number < 7; $number++) {
    eval("class Heir$number extends Model { public \$own = $number; }");
    $heirs[] = "Heir$number";
}

class Overriding extends Model
{
    public function __construct()
    {
        parent::__construct(-1);
    }

    public function name(&$calls): string
    {
        return 'own';
    }

    public static function table(): string
    {
        return 'own';
    }

    public function secret(): string
    {
        return 'not secret';
    }
}

class Computed extends Model
{
    public $size = LATE * 2;

    public function __destruct()
    {
        echo '~';
    }
}

trait Tabled
{
    public static function table(): string
    {
        return 'trait';
    }
}

class Magic
{
    public function __call($name, $arguments)
    {
        return $name;
    }

    public static function __callStatic($name, $arguments)
    {
        return $name;
    }
}

define('LATE', 4);
$others = [Overriding::class, Computed::class, Model::class, Magic::class, Tabled::class, ArrayObject::class, 'Unknown', $heirs[0]];
$uses = [
    'method' => fn (string $class, int $calls = 0) => [(new $class(3))->name($calls), $calls],
    'static' => fn (string $class) => $class::table(),
    'hidden' => fn (string $class) => (new $class())->describe(),
    'creation' => fn (string $class) => (array) $class::make(5),
];
foreach ($uses as $name => $use) {
    repeat($name, fn (int $i) => $use($heirs[$i % count($heirs)]));
    sweep($name, $use, [$heirs[1]], $others);
}
