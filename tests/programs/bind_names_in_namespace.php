<?php // Unqualified functions and constants in a namespace, class constants, and names that appear after code is hot.
namespace App;

require __DIR__ . '/support/sweep.php';

const LOCAL = 3;
define('BUILT', ['k' => str_repeat('x', 3)]);
enum Suit: string { case Hearts = 'h'; case Spades = 's'; const Wild = self::Spades; }
class Base { const N = 1; protected const LIST = [LOCAL, 2]; static function read() { return [static::N, self::N, static::LIST, static::class, self::class, get_called_class()]; } }
class Derived extends Base { const N = 2; static function up() { return [parent::N, parent::class, parent::read()]; } }
function strrev(string $s) { return "own $s"; }

repeat('functions', fn ($i) => [strlen("s$i"), count([$i]), strrev("s$i"), min($i, 9), trim(" $i"), is_int($i), is_null($i), is_bool($i), is_float($i), is_string($i),
    is_array($i), is_object($i), is_scalar($i), intval("$i"), floatval($i), boolval($i), array_key_exists($i % 2, [1]), get_class(Suit::Wild), sizeof([])]);
repeat('constants', function ($i) { $built = BUILT; $built['k'] .= $i; return [LOCAL, PHP_INT_SIZE, \M_PI, $built, BUILT, Suit::Wild->value, Suit::Hearts === Suit::Wild]; });
repeat('late static binding', fn ($i) => [late($i) && $i % 2 ? Derived::read() : Base::read(), Derived::up()]);
repeat('declared later', function ($i) {
    if ($i === WARM_CALLS + 2) eval('namespace App; function abs($x) { return "shadow"; } const E_ALL = 0; class Late {}');
    $object = $i > WARM_CALLS + 2 ? new Late : new Base;
    return [abs(-$i), E_ALL > 0, $object instanceof Late];
});
