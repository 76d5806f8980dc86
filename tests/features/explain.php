<?php

declare(strict_types=1);

use Tracejit\Cli\Outcome;
use Tracejit\Tests\Context;
use Tracejit\Tests\Features\Site;

require_once __DIR__ . '/support/Site.php';

$explain = static function (Context $t, string ...$words): Outcome {
    if ($t->sanitized) {
        $t->skip('the sanitizers change where the time goes');
    }
    return $t->exec(
        [$t->php, '-n', "$t->root/cli/tracejit", 'explain', '--module', $t->module, ...$words],
        ['PHPRC' => $t->write('php.ini', ''), 'PHP_INI_SCAN_DIR' => ''],
    );
};

/** @return array<string, mixed> */
$report = static function (Context $t, string ...$words) use ($explain): array {
    $outcome = $explain($t, '--json', ...$words);
    $t->true($outcome->status === 0, "explain succeeds; it ends with {$outcome->complaint()}");
    return json_decode($outcome->stdout, true, flags: JSON_THROW_ON_ERROR);
};

/** Sound work, and output, around the planted cause in lib.php. */
$app = <<<'PHP'
    <?php require __DIR__ . '/lib.php';
    function mix(int $n): int { for ($i = $x = 0; $i < $n; $i++) $x = ($x * 31 + $i) & 0xffffff; return $x; }
    for ($i = 0; $i < 20000; $i++) $hash = md5("key$i");
    echo mix(5000000), " {\"findings\": app.php:1\n";
    work();
    PHP;

$copying = <<<'PHP'
    <?php
    function changed(array $row, int $i): int {
        $row[$i % 100] = $i; // here
        return $row[0];
    }
    function work() { $row = range(0, 499); for ($i = 0; $i < 40000; $i++) changed($row, $i); }
    PHP;

/** By name: the kind, some words of the cause, the source with "// here" on the line at fault, and any options. */
$planted = [
    'an unstable type' => ['unstable_type', '`$total` changes from int to float here', <<<'PHP'
        <?php
        function sum(array $values) {
            $total = 0;
            foreach ($values as $value) {
                $total += $value; // here
            }
            return $total;
        }
        function work() {
            $values = [...range(1, 40), 0.5, ...range(1, 40)];
            for ($i = 0; $i < 200000; $i++) sum($values);
        }
        PHP],
    'a type that changes on another line than it is used' => ['unstable_type', '`$step` changes between', <<<'PHP'
        <?php
        function work() {
            for ($i = 0, $sum = 0.0; $i < 1000000; $i++) {
                $step = match ($i % 3) { 0 => $i, 1 => $i + 0.5, 2 => '7' }; // here
                $sum += $step;
            }
            return $sum;
        }
        PHP],
    'a type that changes once' => ['unstable_type', '`$total` changes from int to float here', <<<'PHP'
        <?php
        function work() {
            for ($i = $total = 0; $i < 10000000; $i++) {
                if ($i === 5000000) {
                    $total = $total + 0.5; // here
                }
                $total += $i & 3;
            }
            return $total;
        }
        PHP],
    'a call site with many receivers' => ['many_receivers', '`area()` has receivers of many classes', <<<'PHP'
        <?php
        class Drawing {
            function total(array $shapes): int {
                for ($i = $sum = 0; $i < 3000000; $i++) {
                    $shape = $shapes[$i * $i % 11];
                    $sum += $shape->area(); // here
                }
                return $sum;
            }
        }
        function work() {
            for ($k = 0; $k < 11; $k++) $shapes[] = eval("return new class { function area() { return $k; } };");
            (new Drawing())->total($shapes);
        }
        PHP],
    'a method name that varies' => ['many_callees', 'The call through `$step` reaches many', <<<'PHP'
        <?php
        class Machine {
            function a() { return 1; } function b() { return 2; } function c() { return 3; }
            function d() { return 4; } function e() { return 5; } function f() { return 6; }
            function total(array $steps): int {
                for ($i = $sum = 0; $i < 3000000; $i++) {
                    $step = $steps[$i * $i % 11];
                    $sum += $this->$step(); // here
                }
                return $sum;
            }
        }
        function work() { (new Machine())->total(str_split('abacdeaaafa')); }
        PHP],
    'compact() in a hot function' => ['access_by_name', '`compact()`', <<<'PHP'
        <?php
        function row(int $a, int $b): array {
            $c = $a + $b;
            return compact('a', 'b', 'c'); // here
        }
        function work() { for ($i = 0; $i < 300000; $i++) row($i, 2); }
        PHP],
    'an array copied in every iteration' => ['array_copy', '`$row` is copied', $copying],
    'an array merged in every iteration' => ['array_copy', '`array_merge()`', <<<'PHP'
        <?php
        function work() {
            for ($i = 0, $all = []; $i < 6000; $i++) {
                $all = array_merge($all, [$i]); // here
            }
        }
        PHP],
    'a full buffer' => ['buffer_full', 'buffer is full', <<<'PHP'
        <?php
        function last(int $n) {
            for ($i = $x = 0; $i < $n; $i++) $x = ($x * 3 + $i) & 0xffff; // here
            return $x;
        }
        function work() {
            $body = str_repeat('$x = ($x * 3 + $i) % 1001;', 20);
            for ($k = 0; !isset(tracejit_status()['not_compiled']['buffer_full']); $k++) {
                eval("function filler$k() { for (\$i = \$x = 0; \$i < 3000; \$i++) { $body } } filler$k();");
            }
            last(5000000);
        }
        PHP, '-d', 'tracejit.buffer_size=64K', '-d', 'tracejit.hot_loop=200'],
    'an excluded function' => ['not_compiled', '`tracejit.exclude` matches', <<<'PHP'
        <?php
        function work() {
            for ($i = $x = 0; $i < 3000000; $i++) $x ^= $i; // here
            return $x;
        }
        PHP, '-d', 'tracejit.exclude=work'],
    'exceptions as control flow' => ['exceptions', 'Exceptions are thrown', <<<'PHP'
        <?php
        function check(int $i) {
            if ($i % 2 === 0) throw new RangeException('even'); // here
        }
        function work() { for ($i = 0; $i < 200000; $i++) try { check($i); } catch (RangeException) {} }
        PHP],
];

$tests = [];
foreach ($planted as $name => $case) {
    $tests["$name comes first"] = function (Context $t) use ($report, $app, $case): void {
        [$kind, $words, $source] = $case;
        $file = $t->write('lib.php', $source);
        $first = $report($t, ...[...array_slice($case, 3), $t->write('app.php', $app)])['findings'][0] ?? [];
        $line = substr_count(strstr($source, '// here', true), "\n") + 1;
        $t->same([$kind, $file, $line], [$first['kind'] ?? null, $first['file'] ?? null, $first['line'] ?? null]);
        $t->contains($words, $first['cause']);
        $t->contains('// here', $first['source']);
    };
}

return $tests + [
    'the text has place, source, cause and advice' => function (Context $t) use ($explain, $app, $copying): void {
        $t->write('lib.php', $copying);
        $outcome = $explain($t, $t->write('app.php', $app));
        $t->matches('~^1\. lib\.php:3 in changed .*\n +\$row\[.*\n +The array `\$row`.*\n +Try: ~m', $outcome->stdout);
        $t->lacks('findings', $outcome->stdout . $outcome->stderr);
    },

    'healthy scripts are called healthy' => function (Context $t) use ($report, $app): void {
        $t->write('lib.php', '<?php function work() {}');
        $kernels = ["$t->root/bench/kernels/nbody.php", "$t->root/bench/kernels/mandelbrot.php"];
        foreach ([$t->write('app.php', $app), $t->write('empty.php', ''), ...$kernels] as $script) {
            $result = $report($t, $script);
            $t->same([true, []], [$result['healthy'], $result['findings']], "the verdict on $script");
        }
    },

    "the script's arguments, output and failure stay out of the JSON" => function (Context $t) use ($explain): void {
        $script = $t->write('app.php', '<?php echo "out $argv[1]"; fwrite(STDERR, "err"); exit(3);');
        $outcome = $explain($t, '--json', '--show-output', $script, '--html');
        $t->same([0, 'out --htmlerr'], [$outcome->status, $outcome->stderr]);
        $t->same(3, json_decode($outcome->stdout, true)['exit_status'], "the script's exit status");

        $script = $t->write('app.php', '<?php ini_set("memory_limit", "2M"); range(1, 999999);');
        $outcome = $explain($t, '--json', $script);
        $t->same(255, json_decode($outcome->stdout, true)['exit_status'], 'the exit status after a fatal error');
        $t->contains('Allowed memory size', $outcome->stderr);
    },

    'a forked child is counted, and what it inherits only once' => function (Context $t) use ($report, $copying): void {
        if (!$t->target->php->has('pcntl')) {
            $t->skip('this PHP has no pcntl');
        }
        $t->write('lib.php', $copying);
        $script = $t->write('app.php', '<?php require "lib.php"; work();
            if (pcntl_fork()) exit(pcntl_wait($status) < 0 ? 1 : 0);
            $isCopying = fn () => tracejit_status()["profile"]["totals"]["array_copy"]["samples"] > 0;
            file_put_contents("child", json_encode([$isCopying(), work(), $isCopying()]));');
        $result = $report($t, $script);
        $t->same([2, 'array_copy'], [$result['processes'], $result['findings'][0]['kind']]);
        $t->same('[false,null,true]', file_get_contents("{$t->folder()}/child"), 'whether the child has samples');
    },

    'stacks lead from the script through compiled calls' => function (Context $t) use ($copying): void {
        $run = $t->run("$copying function outer() { work(); } outer();", ['tracejit.profile' => 'full']);
        $names = array_column($run->stats['profile']['stack_functions'], 'name');
        $describe = static fn (array $stack): string
            => implode(' < ', array_map(static fn (int $place): string => $names[$place], $stack['functions']));
        $stacks = implode("\n", array_map($describe, $run->stats['profile']['stacks']));
        $t->matches('/^changed < work < outer < {main}$/m', $stacks);
    },

    "the stats files of a server's workers are summed" => function (Context $t) use ($report, $copying): void {
        $folder = $t->folder();
        $files = ['index.php' => substr($copying, strlen('<?php')) . ' work();'];
        $ini = ['tracejit.stats_file' => "$folder/stats-%p.json"];
        $site = new Site($t, $files, $ini, ['www' => ['pm.max_requests' => 5]]);
        // The last goes to a third worker, so two have ended.
        array_map($site->request(...), array_fill(0, 11, 'index.php'));
        unset($site);
        $stats = glob("$folder/stats-*.json");
        $all = $report($t, $folder);
        $t->same(['array_copy', 3], [$all['findings'][0]['kind'], $all['findings'][0]['line']]);
        $t->same($all, $report($t, ...$stats), 'the report on the files');
        $samples = array_map(static fn (string $file): int => $report($t, $file)['samples'], $stats);
        $t->same([count($stats), array_sum($samples)], [$all['processes'], $all['samples']]);
    },

    'the page has source, graph, IR and assembly, and loads nothing' =>
        function (Context $t) use ($explain, $copying): void {
            $explain($t, '--html', 'page.html', $t->write('app.php', "$copying work();"));
            $page = file_get_contents("{$t->folder()}/page.html");
            $t->matches('~<tr id="(\w+-3)" class="faulty">.*\$row\[\$i % 100\] = \$i;~', $page);
            $t->matches('~<svg .*class="edge back".*<figcaption>IR.* = phi .*<figcaption>Assembly.*\n  call ~s', $page);
            preg_match_all('/ (?:href|src)="#?([^"]*)"/', $page, $links);
            preg_match_all('/ id="([^"]*)"/', $page, $ids);
            $unresolved = preg_grep('/-asm\d+$/D', array_diff($links[1], $ids[1]), PREG_GREP_INVERT);
            $t->same([], array_values($unresolved), 'links that lead nowhere');
        },

    'odd names leave the text, the JSON and the page valid and inert' =>
        function (Context $t) use ($explain, $report, $copying): void {
            $oddities = ['changed' => "caf\xe9", '$row' => "\$r\xff", '// here' => "// </pre><script>\e[2J"];
            $script = $t->write("a \"b'\n<script>\e[2J\xff %41.php", strtr("$copying work();", $oddities));
            $first = $report($t, $script)['findings'][0];
            $t->same([str_replace("\xff", "\u{fffd}", $script), "caf\u{fffd}"], [$first['file'], $first['function']]);
            $t->contains('</pre><script>', $first['source']);

            $text = $explain($t, '--html', 'page.html', $script)->stdout;
            $page = file_get_contents("{$t->folder()}/page.html");
            foreach ([$text, $page] as $output) {
                $t->same(0, preg_match('/[^\n\P{Cc}]/u', $output), 'whether it is not UTF-8 or has control characters');
            }
            $t->contains('&quot;b&apos;?&lt;script&gt;', $page);
            $t->lacks('<script', $page);
        },

    'bad input is named' => function (Context $t) use ($explain): void {
        $script = $t->write('app.php', '<?php');
        $t->runFile($script, ['tracejit.stats_file' => "{$t->folder()}/bare.json", 'tracejit.profile' => 'off']);
        $t->write('empty/readme', '');
        $cases = [
            'name the PHP file or the stats files' => [],
            'cannot read the file absent.php' => ['absent.php'],
            'cannot read the file absent.json' => ['absent.json'],
            'cut.json is not a stats file (JSON: ' => [$t->write('cut.json', '{"enabled":true,')],
            "other.json is not a stats file ('traces_compiled' is missing" => [$t->write('other.json', '{"name": 1}')],
            'bare.json has no profile' => ['bare.json'],
            'empty has no .json files' => ['empty'],
            'cannot write the page absent/page.html' => ['--html', 'absent/page.html', $script],
            'left no profile' => [$t->write('killed.php', '<?php exec("kill -9 " . getmypid());')],
        ];
        foreach ($cases as $message => $words) {
            $outcome = $explain($t, ...$words);
            $t->contains($message, $outcome->stderr);
            $t->same([2, ''], [$outcome->status, $outcome->stdout]);
        }
    },

    "a script's own SIGURG handler gets no samples" => function (Context $t): void {
        $source = 'for ($i = 0; $i < 300; $i++) md5(str_repeat("x", 50000));
            $signals = 0;
            pcntl_async_signals(true);
            pcntl_signal(SIGURG, function () use (&$signals) { $signals++; });
            for ($i = 0; $i < 300; $i++) md5(str_repeat("x", 50000));
            echo $signals;';
        if ($t->run('echo function_exists("pcntl_signal");')->stdout === '') {
            $t->skip('this PHP has no pcntl');
        }
        foreach (['lines', 'full'] as $mode) {
            $t->same('0', $t->run($source, ['tracejit.profile' => $mode])->stdout, 'the number of signals');
        }
    },

    'sampling cuts no wait short' => function (Context $t): void {
        $source = 'for ($i = $cut = 0; $i < 300; $i++) {
                md5(str_repeat("x", 50000));
                $cut += time_nanosleep(0, 99999) !== true;
            }
            echo $cut;';
        foreach (['lines', 'full'] as $mode) {
            $run = $t->run($source, ['tracejit.profile' => $mode]);
            $t->same('0', $run->stdout, 'the number of interrupted sleeps');
            $t->true(array_sum(array_column($run->stats['profile']['totals'], 'samples')) > 0, 'there are samples');
        }
    },
];
