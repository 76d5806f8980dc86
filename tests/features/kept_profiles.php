<?php

declare(strict_types=1);

use Tracejit\Cli\Ini;
use Tracejit\Tests\CacheDamage;
use Tracejit\Tests\Context;
use Tracejit\Tests\Features\Site;
use Tracejit\Tests\Programs;
use Tracejit\Tests\Run;

require_once __DIR__ . '/support/Site.php';

$cache = ['tracejit.cache_dir' => 'kept'];
$sample = __DIR__ . '/../samples/profiles-1.php';

/** Runs app.php, asserts that it behaves, and that compiled code ran. */
$runApp = static function (Context $t, array $ini = [], array $args = [], string $app = 'app.php') use ($cache): Run {
    $run = $t->runFile("{$t->folder()}/$app", $ini + $cache, $args);
    $t->same(null, $run->differenceFrom($t->interpretFile("{$t->folder()}/$app", [], $args)), 'the difference');
    $t->true($run->ranCompiledCode(), 'compiled code ran');
    return $run;
};
$onlyFile = static function (Context $t): string {
    $files = glob("{$t->folder()}/kept/*");
    $t->same(1, count($files), 'the number of files');
    return $files[0];
};
$problemInInfo = static function (Context $t) use ($cache): string {
    $info = $t->exec([...$t->target->php->tracejit(false), ...Ini::arguments($cache), '--ri', 'tracejit']);
    return $t->matches('/^cache_problem => (.*)/m', $info->stdout)[1];
};

// What becomes of the file, and what is then said of it.
$faults = [
    'cut short' => [static fn (string $bytes): string => substr($bytes, 0, -3), 'is damaged'],
    'empty' => [static fn (string $bytes): string => '', 'is damaged'],
    'changed' => [static fn (string $bytes): string => substr($bytes, 0, -1) . ~$bytes[-1], 'is damaged'],
    'cut short under a good checksum' => [
        static fn (string $bytes): string => CacheDamage::mend(substr($bytes, 0, -3)),
        'is damaged',
    ],
    'something else' => [static fn (string $bytes): string => "[PHP]\nengine = On\n", "not a file of tracejit's"],
    'of a later format' => [static fn (string $bytes): string => substr_replace($bytes, "\x7f", 8, 1), 'format'],
    'for another PHP' => [static fn (string $bytes): string => substr_replace($bytes, "\0", 12, 1), 'another version'],
];
$tests = [];
foreach ($faults as $name => [$spoil, $problem]) {
    $tests["a file that is $name is reported, and replaced"] =
        function (Context $t) use ($sample, $runApp, $onlyFile, $problemInInfo, $spoil, $problem): void {
            copy($sample, "{$t->folder()}/app.php");
            $runApp($t);
            file_put_contents($onlyFile($t), $spoil(file_get_contents($onlyFile($t))));
            $t->contains($problem, $problemInInfo($t));
            $stats = $runApp($t)->stats;
            $t->contains($problem, $stats['cache_problem']);
            $t->same(0, $stats['restored_functions'], 'the restored functions');
            $t->same('none', $problemInInfo($t));
            $t->true($runApp($t)->stats['restored_functions'] > 0, 'the new file is used');
        };
}

// The first version of each class fills the cache. The function that uses it is the same in both.
$edits = [
    'an iterator becomes a plain object' => [
        'class A implements Iterator { public $i = 0; function rewind(): void { $this->i = 0; }
            function valid(): bool { return $this->i < 9; } function current(): mixed { return $this->i; }
            function key(): mixed { return 0; } function next(): void { $this->i++; } }',
        'class A { public $i = 4, $j = 5; } foreach (new class extends ArrayObject {} as $unused);
            foreach (new class implements Iterator { public $i = 0; function rewind(): void {}
            function valid(): bool { return $this->i++ < 500; } function current(): mixed { return 1; }
            function key(): mixed { return 0; } function next(): void {} } as $unused);',
        '$sum = 0; foreach ($a as $value) $sum += $value; return $sum;',
    ],
    'a method takes a reference' => [
        'class A { function m($x) { return $x + 1; } }',
        'class A { function m(&$x) { return ++$x; } }',
        '$x = 1; return $a->m($x) + $x;',
    ],
    'a method becomes magic' => [
        'class A { function m($x) { return $x + 1; } }',
        'class A { function __call($name, $arguments) { return strlen($name); } }',
        'return $a->m(2);',
    ],
    'a property moves, and changes its type' => [
        'class A { public int $p = 1; }',
        'class A { public $before = "x"; public float $p = 0.5; }',
        '$a->p += 1; return $a->p;',
    ],
    'a property becomes magic' => [
        'class A { public $p = 1; }',
        'class A { private $p = 1; function __get($name) { return 7; } }',
        'return $a->p;',
    ],
    'a fixed array becomes an ArrayAccess' => [
        'class A extends SplFixedArray { function __construct() { parent::__construct(2); $this[1] = 3; } }',
        'class A extends ArrayObject { function __construct() { parent::__construct([1 => 2.5]); } }',
        'return $a[1];',
    ],
    'a fixed array only holds other values' => [
        'class A { public $f; function __construct() { $this->f = SplFixedArray::fromArray([1, 2]); } }',
        'class A { public $f; function __construct() { $this->f = SplFixedArray::fromArray([3, 4, 5]); } }',
        'return $a->f[1];',
    ],
    'a function becomes a generator' => [
        'class A { function m() { return [1, 2]; } }',
        'class A { function m() { yield 5; } }',
        '$sum = 0; foreach ($a->m() as $value) $sum += $value; return $sum;',
    ],
];
foreach ($edits as $name => [$before, $after, $body]) {
    $tests["an edit does no harm: $name"] = function (Context $t) use ($runApp, $before, $after, $body): void {
        $main = "function f(\$a) { $body } \$a = new A();
            for (\$i = \$t = 0; \$i < 900; \$i++) \$t += f(\$a); echo \$t;";
        foreach ([[], Context::EAGER] as $thresholds) {
            $t->write('app.php', "<?php $before $main");
            $runApp($t, $thresholds);
            $t->write('app.php', "<?php $after $main");
            $t->true($runApp($t, $thresholds)->stats['restored_functions'] > 0, 'the old profile was used');
        }
    };
}

return $tests + [
    'the next run knows the rare paths' => function (Context $t) use ($sample, $runApp): void {
        copy($sample, "{$t->folder()}/app.php");
        $first = $runApp($t)->stats;
        $t->true($first['exits']['new_path'] + $first['exits']['guard'] > 0, 'the first run meets surprises');
        $t->same([0, null], [$first['restored_functions'], $first['cache_problem']]);
        $second = $runApp($t);
        $t->same([0, 0], [$second->stats['exits']['new_path'], $second->stats['exits']['guard']], 'the exits');
        $t->true($second->stats['traces_compiled'] < $first['traces_compiled'], 'it compiles less');
    },

    'what paid in a large program is compiled sooner the next time' => function (Context $t) use ($runApp): void {
        $t->write('app.php', '<?php
            eval("function large(\$x) {" . str_repeat("\$x = \$x * 3 % 7;", 9000) . "}");
            function work($i) { return $i % 7 + ($i >> 2) % 5; }
            for ($i = $sum = $start = 0; $i < 900000; $i++) {
                $sum += work($i);
                if ($i % 100 === 0 && !$start && extension_loaded("tracejit") && tracejit_status()["regions_entered"]) {
                    fwrite(STDERR, (string) $start = $i);
                }
            }
            echo $sum;');
        [$first, $second] = [(int) $runApp($t)->stderr, (int) $runApp($t)->stderr];
        $t->true($second > 0 && $second * 3 < $first, "it waits for $second iterations, not $first");
    },

    'a cache works where the program is installed elsewhere' => function (Context $t) use ($runApp): void {
        $source = '<?php $f = function ($i) { return strlen(__DIR__) > 0 ? $i : 0; };
            for ($i = $sum = 0; $i < 5000; $i++) $sum += $f($i); echo $sum;';
        $t->write('here/app.php', $source);
        $t->write('some/where/else/app.php', $source);
        $runApp($t, app: 'here/app.php');
        $t->same(2, $runApp($t, app: 'some/where/else/app.php')->stats['restored_functions'], 'the restored functions');
    },

    'each subcommand has its own file' => function (Context $t) use ($sample, $runApp): void {
        copy($sample, "{$t->folder()}/my app");
        foreach ([['cache:clear'], ['--port', '81'], ['src/A.php']] as $args) {
            $runApp($t, [], $args, 'my app');
        }
        $names = preg_replace('/-\d\.\d\.profiles$/', '', array_map(basename(...), glob("{$t->folder()}/kept/*")));
        $t->same(['my_app', 'my_app-cache_clear'], $names, 'the files');
    },

    'processes that run at once add up' => function (Context $t) use ($runApp, $cache): void {
        $functions = '';
        for ($n = 0; $n < 6; $n++) {
            $functions .= "function f$n() { for (\$i = \$sum = 0; \$i < 9000; \$i++) \$sum += \$i; return \$sum; }";
        }
        $app = $t->write('app.php', "<?php $functions" . '
            $sums = array_map(fn ($n) => "f$n"(), array_slice($argv, 1));
            // Each has read the cache before any writes it.
            if (getenv("WAITS")) { touch("ready$argv[1]"); while (count(glob("ready*")) < 6) usleep(1000); }
            echo implode(" ", $sums);');
        $command = [...$t->target->php->tracejit(false), ...Ini::arguments($cache), $app];
        $t->exec(['sh', '-c', 'for n in 0 1 2 3 4 5; do "$@" $n & done; wait', 'sh', ...$command], ['WAITS' => '1']);
        $t->same(6, $runApp($t, [], str_split('012345'))->stats['restored_functions'], 'the restored functions');
    },

    'a parent and its forked child add up' => function (Context $t) use ($runApp): void {
        if (!$t->target->php->has('pcntl')) {
            $t->skip('this PHP has no pcntl');
        }
        $t->write('app.php', '<?php
            function both() { for ($i = 0; $i < 9000; $i++); }
            function of_parent() { for ($i = 0; $i < 9000; $i++); }
            function of_child() { for ($i = 0; $i < 9000; $i++); }
            both();
            $child = $argc > 1 ? pcntl_fork() : null;
            if ($child !== 0) of_parent();
            if (!$child) of_child();
            if ($child) pcntl_wait($status);');
        $runApp($t, [], ['1']);
        $t->same(3, $runApp($t)->stats['restored_functions'], 'the restored functions');
    },

    'a forked worker that is killed has left its profile' => function (Context $t) use ($runApp, $cache): void {
        if (!$t->target->php->has('pcntl')) {
            $t->skip('this PHP has no pcntl');
        }
        // New code keeps the probes reporting, as the lukewarm code of a real worker does.
        $t->write('app.php', '<?php
            function of_child() { for ($i = 0; $i < 900000; $i++); }
            if ($argc > 1 && pcntl_fork() !== 0) exit((int) (pcntl_wait($status) < 0));
            of_child();
            for ($end = time() + 30; $argc > 1 && !glob("kept/*.*") && time() < $end;) {
                eval(\'for ($i = 0; $i < 700; $i++) md5($i);\');
            }
            if ($argc > 1) exec("kill -9 " . getmypid());');
        $t->runFile("{$t->folder()}/app.php", $cache, ['1']);
        $t->true($runApp($t)->stats['restored_functions'] >= 1, 'its function is restored');
    },

    'a function that is loaded again with other bytecode is not taken for the first' =>
        function (Context $t) use ($runApp): void {
            $t->write('app.php', '<?php
                foreach (["+", "^"] as $operator) {
                    $body = str_repeat("\$x = \$x $operator 3;", 150);
                    $long = eval("return function (\$x) { for (\$i = 0; \$i < 9000; \$i++) { $body } return \$x; };");
                    echo $long(1);
                    unset($long);
                }');
            $runApp($t);
            $t->same(2, $runApp($t)->stats['restored_functions'], 'the restored functions');
        },

    'a variable that is said to point at its value keeps its count' =>
        function (Context $t) use ($runApp, $onlyFile): void {
            $t->write('app.php', '<?php
                class Box implements ArrayAccess {
                    function offsetGet($key): int { return 2; }
                    function offsetExists($key): bool { return true; }
                    function offsetSet($key, $value): void {}
                    function offsetUnset($key): void {}
                    function __destruct() { echo "end"; }
                }
                function read($box) { for ($i = $sum = 0; $i < 5000; $i++) $sum += $box[1]; return $sum; }
                $box = new Box;
                echo read($box), read($box);');
            $expected = $runApp($t)->stdout;
            $whole = file_get_contents($file = $onlyFile($t));
            // That fact is this bit, in one of the bytes.
            for ($at = CacheDamage::HEADER_BYTES; $at < strlen($whole); $at++) {
                file_put_contents($file, CacheDamage::mend(substr_replace($whole, $whole[$at] | "\x40", $at, 1)));
                $run = $t->runFile("{$t->folder()}/app.php", ['tracejit.cache_dir' => 'kept']);
                $t->same([$expected, true], [$run->stdout, $run->ranCompiledCode()], "with byte $at changed");
            }
        },

    'a new server starts from what the last one learned' => function (Context $t): void {
        $files = ['index.php' => 'require "lib.php"; echo total(300);', 'lib.php' => '
            final class Item { function __construct(public int $price) {} }
            function total($n) { for ($i = $sum = 0; $i < $n; $i++) $sum += (new Item($i))->price; return $sum; }'];
        $ini = ['tracejit.cache_dir' => "{$t->folder()}/kept"];
        $first = new Site($t, $files, $ini);
        $reply = $first->warm();
        for ($request = 0; $request < 64; $request++) {
            $first->request('index.php');
        }
        $second = new Site($t, $files, $ini);
        $t->same($reply, $second->warm());
        $t->same([0, null], [$first->status()['restored_functions'], $second->status()['cache_problem']]);
        $t->true($second->status()['restored_functions'] >= 2, 'the function and the constructor are restored');
    },

    'a folder that others can write to is refused' => function (Context $t) use ($sample, $runApp, $onlyFile): void {
        copy($sample, "{$t->folder()}/app.php");
        $runApp($t);
        $before = file_get_contents($onlyFile($t));
        foreach ([0770, 0707, 01777] as $mode) {
            chmod("{$t->folder()}/kept", $mode);
            $stats = $runApp($t)->stats;
            $t->contains('others can write', $stats['cache_problem']);
            $t->same(0, $stats['restored_functions'], 'the restored functions');
        }
        $t->true($before === file_get_contents($onlyFile($t)), 'the file is as it was');
    },

    'a cache that cannot be written costs nothing else' => function (Context $t) use ($sample, $runApp, $cache): void {
        copy($sample, "{$t->folder()}/app.php");
        $run = $runApp($t, ['tracejit.cache_dir' => 'app.php/kept']);
        $t->contains('cannot open the folder', $run->stats['cache_problem']);
        $t->same('', $run->stderr, 'standard error');

        $command = [...$t->target->php->tracejit(false), ...Ini::arguments($cache), 'app.php'];
        $limited = $t->exec(['sh', '-c', '(ulimit -f 0; "$@"; echo " $?") | cat', 'sh', ...$command]);
        $t->same("$run->stdout 0\n", $limited->stdout);
        $t->same([], glob("{$t->folder()}/kept/*"), 'the files');
    },

    'the oldest files make room, and no others' => function (Context $t) use ($sample, $runApp): void {
        copy($sample, "{$t->folder()}/app.php");
        foreach (['new.profiles', 'old.profiles', 'notes.txt'] as $age => $name) {
            $file = fopen($path = $t->write("kept/$name", ''), 'w');
            ftruncate($file, 40 << 20);
            touch($path, time() - 100 * ($age + 1));
        }
        chmod("{$t->folder()}/kept", 0700);
        $runApp($t);
        $others = preg_grep('/^app/', array_map(basename(...), glob("{$t->folder()}/kept/*")), PREG_GREP_INVERT);
        $t->same(['new.profiles', 'notes.txt'], array_values($others), 'the other files');
    },

    'hazards behave with their profiles kept, and with those damaged' => function (Context $t) use ($cache): void {
        // Each seed takes another part of them.
        $parts = (int) (getenv('TRACEJIT_HAZARD_PARTS') ?: 8);
        $restored = 0;
        foreach (array_values(Programs::in($t->target, 'hazards')) as $number => $path) {
            if (($number + $t->target->seed) % $parts !== 0 || Programs::options($t->target, $path) !== []) {
                continue;
            }
            $expected = $t->interpretFile($path);
            for ($round = 0; $round < 3; $round++) {
                $run = $t->runFile($path, $cache + Context::EAGER);
                $t->same(null, $run->differenceFrom($expected), "the difference in round $round of $path");
                $restored += $run->stats['restored_functions'] ?? 0;
                if ($round === 1) {
                    (new CacheDamage($t->target->seed + $number))->spoil("{$t->folder()}/kept");
                }
            }
        }
        $t->true($restored > 0, 'profiles were restored');
    },

    'a file of version 1 is read whole' => function (Context $t) use ($sample, $runApp): void {
        $version = $t->matches('/^\d\.\d/', $t->target->php->version())[0];
        $t->write("kept/app.php-$version.profiles", file_get_contents(__DIR__ . "/../samples/profiles-1-$version"));
        chmod("{$t->folder()}/kept", 0700);
        copy($sample, "{$t->folder()}/app.php");
        $stats = $runApp($t)->stats;
        $t->same([null, 4], [$stats['cache_problem'], $stats['restored_functions']]);
        $t->same([0, 0], [$stats['exits']['new_path'], $stats['exits']['guard']], 'the exits');
    },
];
