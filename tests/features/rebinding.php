<?php

declare(strict_types=1);

use Tracejit\Tests\Context;
use Tracejit\Tests\Features\Site;

require_once __DIR__ . '/support/Site.php';

/**
 * Each has an expression for a hot loop in the namespace App, and what different requests declare for it. The loop's
 * own file never changes, so its code meets them all.
 */
$cases = [
    'a function' => ['f($i)', [
        'function f($x) { return $x + 1; }',
        'function f($x, $y = 0.5) { static $calls = 0; return $x * $y + $calls++; }',
        'function f(&$x) { return $x++; }',
        '',
    ]],
    'a class' => ['(new A)->m($i) + A::s() + (int) (new A instanceof \Countable)', [
        'class A { public $p = 1; function m($x) { return $x + $this->p; } static function s() { return 1; } }',
        'class B { public $q = 5, $p = 2; function m($x) { return $this->p; } static function s() { return 2; } }
            class_alias(B::class, A::class);',
        'class A extends \ArrayObject { function __call($m, $a) { return 3; } static function s() { return 0.5; } }',
        'abstract class A {}',
        '',
    ]],
    'a constant' => ['K + \App\K', ['const K = 1;', 'const K = 2;', 'define("App\K", 0.5);', 'const K = "7";', '']],
    'a class constant with an expression' => ['Fixed::SUM + Fixed::LIST[1] + Fixed::sum()', [
        'const K = 1;', 'const K = 20;', 'const K = 0.25;', '',
    ]],
    'an enum case' => ['($i & 1 ? E::A : E::B)->value + (int) (E::from(1) === E::A)', [
        'enum E: int { case A = 1; case B = 2; }',
        'enum E: int { case B = 1; case A = 30; }',
        'enum E: int { case C = 1; const A = self::C; const B = self::C; }',
        'enum E: int { case A = 1; }',
    ]],
    'a static property' => ['A::$n++ + Fixed::$count++', [
        'const K = 1; class A { static $n = 1; }',
        'const K = 2; class P { static $other = 9, $n = 0.5; } class A extends P {}',
        'const K = 3; class A { static int $n = PHP_INT_MAX - 250; }',
        'const K = 4; class A { static $n; } $shared = 5; A::$n = &$shared;',
        'const K = 5; class A { private static $n = 1; }',
    ]],
    'a default value with a constant' => ['(new Fixed)->size + Fixed::pad()', [
        'const K = 1;', 'const K = 2.5;', 'define("App\K", str_repeat("1", 2));', '',
    ]],
    'a function that shadows a built-in' => ['strlen("ab$i") + abs(-$i) + min($i, 5)', [
        '',
        'function strlen($s) { return 100; }',
        'function abs($x) { return 0.5; } function min($a, $b) { return -1; }',
        '$midway = function () { function strlen($s) { return 7; } function min($a, $b) { return 9; } };',
    ]],
    'a constant that shadows a built-in' => ['PHP_INT_SIZE + E_WARNING', [
        '',
        'const PHP_INT_SIZE = 100;',
        '$midway = function () { define("App\E_WARNING", 0.5); };',
    ]],
    'a name that is declared in mid-request' => ['$i <= 200 ? 1 : f() + K + A::C + A::$n', [
        'function f() { return 1; } const K = 2; class A { const C = 3; static $n = 4; }',
        '$midway = function () {
            function f() { return 5; } define("App\K", 6); class A { const C = 7; static $n = 8; }
        };',
        'function f() { return 1; } const K = 2;
            spl_autoload_register(function () { echo "loading "; class A { const C = 9; static $n = 10; } });',
        '$midway = function () { function f() { return 5; } };',
    ]],
    'a parent and a trait' => ['($child ??= child())->sum($i)', [
        'class P { const C = 1; public $p = 1; function m() { return 1; } } trait T { function t() { return 1; } }',
        'class P { const C = 2; public $o = 8, $p = 2; function m() { return 2; } }
            trait T { public $t = 4; function t() { return $this->t; } }',
        'class P { const C = 3; protected $p = 0.5; static function m() { return 3; } }
            trait T { function t() { static $n = 0; return $n++; } }',
    ]],
];

$shared = [
    'reset.php' => 'opcache_reset();',
    'fixed.php' => 'namespace App;
        class Fixed {
            const SUM = K + 1, LIST = [0, K];
            public static $count = K;
            public $size = K * 2;
            static function sum() { return static::SUM; }
            static function pad($width = K) { return $width; }
        }
        function child() { require __DIR__ . "/child.php"; return new Child; }',
    'child.php' => 'namespace App;
        class Child extends P {
            use T;
            private $own = 6;
            function sum($x) { return $x + $this->p + $this->own + parent::m() + self::C + $this->t(); }
        }',
];

$tests = [];
foreach ($cases as $name => [$expression, $variants]) {
    $files = $shared + ['index.php' => 'namespace App;
        function run(?\Closure $midway) {
            try {
                for ($i = $sum = 0; $i < 400; $i++) {
                    if ($i === 200 && $midway) $midway();
                    $sum += ' . $expression . ';
                }
            } catch (\Error $error) {
                echo $error->getMessage(), " at $i: ";
            }
            var_export($sum);
        }
        require __DIR__ . "/fixed.php";
        require __DIR__ . "/variant$_GET[v].php";
        run($midway ?? null);'];
    foreach ($variants as $number => $source) {
        $files["variant$number.php"] = "namespace App; $source";
    }
    $tests["reused code follows $name"] = function (Context $t) use ($files, $variants): void {
        // Each variant in turn is the first surprise for code that knows only the usual one.
        Site::compare($t, $files, function (Site $site) use ($t, $variants): void {
            foreach (array_slice(array_keys($variants), 1) as $number) {
                $site->request('reset.php');
                $t->matches('/\A\d+\z/', $site->warm('index.php?v=0'));
                $site->request("index.php?v=$number");
            }
            for ($request = 0; $request < 70; $request++) {
                $site->request('index.php?v=' . $request % count($variants));
            }
            $site->warm('index.php?v=1');
        });
    };
}
return $tests;
