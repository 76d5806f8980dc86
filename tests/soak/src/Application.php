<?php

declare(strict_types=1);

namespace Tracejit\Soak;

use Tracejit\Cli\TempFolder;

/**
 * The soak's application. Each version of a file has other constants and another layout, and notes its number when it
 * is loaded, so that any mixture of versions has one right reply.
 */
final class Application
{
    /** Together their machine code exceeds a buffer of 1M. */
    public const PAGES = 48;
    private const STEPS = 24;
    private const ROUNDS = 20;

    private const INDEX = <<<'PHP'
        <?php
        namespace App;
        spl_autoload_register(static function (string $class): void {
            require __DIR__ . '/' . substr($class, 4) . '.php';
        });
        require __DIR__ . '/functions.php';
        $n = (int) $_GET['n'];
        $sums = Kernel::handle($n, 'App\Page' . $_GET['page']);
        echo json_encode(['versions' => $versions, 'sums' => $sums, 'status' => tracejit_status()]);
        PHP;

    /** In these, {V} is the version, and {PADDING} a number of properties that depends on it. */
    private const FILES = [
        'functions' => 'define("App\RATE", {V} + 2);
            function scale(int $x): int { return $x * RATE + strlen("v$x"); }
            function ticket(): int { static $next = {V}; return $next++; }
            if ({V} % 2) { function abs(int $x): int { return 7; } }',
        'Model' => 'abstract class Model {
                {PADDING}
                const BASE = {V} * 3;
                public static int $made = {V};
                protected int $weight = RATE + 1;
                function __construct(protected int $id) { self::$made++; }
                function cost(): int { return $this->id * $this->weight + static::BASE + {V}; }
            }',
        'Tagged' => 'trait Tagged {
                private array $tags = [{V}];
                function tag(int $tag): int { $this->tags[] = $tag; return count($this->tags) + $this->tags[0]; }
            }',
        'Order' => 'final class Order extends Model {
                use Tagged;
                const BASE = parent::BASE + {V};
                function cost(): int { return parent::cost() + $this->id; }
                function adder(): \Closure { return fn (int $x): int => $x + $this->id + {V}; }
            }',
        'Level' => 'enum Level: int {
                case Low = {V};
                case High = {V} + 10;
                function bonus(): int { return match ($this) { self::Low => 1, self::High => $this->value }; }
            }',
        'Plugin' => 'eval(\'namespace App; class Generated {
                {PADDING}
                public $seed = {V};
                function base() { return {V}; }
            }\');
            final class Plugin extends Generated {
                function apply(int $x): int { return $this->base() + $this->seed * $x; }
            }',
        'Kernel' => 'final class Kernel {
                static function handle(int $n, string $page): array {
                    $sums = array_fill_keys(["cost", "tag", "closure", "level", "plugin", "functions", "page"], {V});
                    $plugin = new Plugin();
                    for ($i = 0; $i < {ROUNDS}; $i++) {
                        $order = new Order($n + $i);
                        $sums["cost"] += $order->cost();
                        $sums["tag"] += $order->tag($i);
                        $sums["closure"] += $order->adder()($i);
                        $sums["level"] += ($i & 1 ? Level::High : Level::Low)->bonus();
                        $sums["plugin"] += $plugin->apply($i);
                        $sums["functions"] += scale($i) + ticket() + abs(-$i);
                        $sums["page"] += $page::render($n + $i);
                    }
                    return $sums + ["made" => Model::$made];
                }
            }',
    ];

    private const STEP = 'static function step{K}(int $x): int {
        $row = ["id" => $x, "name" => "item" . $x % 10, "parts" => [$x % 7, {K}, {V}]];
        foreach ($row["parts"] as $part) $x += $part;
        $row["parts"][] = $x;
        $row["link"] = "/{$row["name"]}/{$row["id"]}";
        $x += count($row["parts"]) + ord($row["link"][0]);
        return ($x * 3 + strlen($row["name"])) % 10007;
    }';

    /** @var array<string, int> the version of each file that is on disk */
    public array $versions = [];
    public readonly string $index;
    public readonly string $reset;
    private readonly TempFolder $folder;

    public function __construct()
    {
        $this->folder = new TempFolder();
        $this->index = $this->folder->write('index.php', self::INDEX);
        $this->reset = $this->folder->write('reset.php', '<?php opcache_reset(); echo "reset";');
        array_map($this->rewrite(...), array_keys(self::FILES));
        for ($page = 0; $page < self::PAGES; $page++) {
            $this->rewrite("Page$page");
        }
    }

    /** Replaces one file by its next version. */
    public function change(): void
    {
        $this->rewrite(mt_rand(0, 3) === 0 ? 'Page' . mt_rand(0, self::PAGES - 1) : array_rand(self::FILES));
    }

    /**
     * @param array<string, int> $v the versions that ran
     * @return array<string, int>
     */
    public static function expectedSums(int $n, int $page, array $v): array
    {
        $sums = array_fill_keys(['cost', 'tag', 'closure', 'level', 'plugin', 'functions', 'page'], $v['Kernel']);
        $rate = $v['functions'] + 2;
        $pageVersion = $v["Page$page"];
        for ($i = 0; $i < self::ROUNDS; $i++) {
            $id = $x = $n + $i;
            $sums['cost'] += $id * ($rate + 2) + 4 * $v['Model'] + $v['Order'];
            $sums['tag'] += 2 + $v['Tagged'];
            $sums['closure'] += $i + $id + $v['Order'];
            $sums['level'] += $i & 1 ? $v['Level'] + 10 : 1;
            $sums['plugin'] += $v['Plugin'] * (1 + $i);
            $sums['functions'] += $i * $rate + strlen("v$i") + $v['functions'] + $i + ($v['functions'] % 2 ? 7 : $i);
            for ($step = 0; $step < self::STEPS; $step++) {
                $x = (($x + $x % 7 + $step + $pageVersion + 4 + ord('/')) * 3 + 5) % 10007;
            }
            $sums['page'] += $x;
        }
        return $sums + ['made' => $v['Model'] + self::ROUNDS];
    }

    private function rewrite(string $name): void
    {
        $version = $this->versions[$name] = ($this->versions[$name] ?? 0) + 1;
        $source = strtr(self::FILES[$name] ?? self::page($name), [
            '{V}' => $version,
            '{ROUNDS}' => self::ROUNDS,
            '{PADDING}' => ['', 'public $a = "a";', 'public $a = 0.5; public $b = [];'][$version % 3],
        ]);
        $header = "<?php namespace App; \$GLOBALS['versions']['$name'] = $version;";
        $draft = $this->folder->write('draft', "$header $source");
        // Opcache tells versions apart by a time in whole seconds.
        touch($draft, 1_000_000_000 + $version);
        rename($draft, "{$this->folder->path}/$name.php");
    }

    private static function page(string $name): string
    {
        $methods = $calls = '';
        for ($step = 0; $step < self::STEPS; $step++) {
            $methods .= str_replace('{K}', (string) $step, self::STEP) . "\n";
            $calls .= "\$x = self::step$step(\$x);\n";
        }
        return "final class $name { $methods static function render(int \$x): int { $calls return \$x; } }";
    }
}
