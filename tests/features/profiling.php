<?php

declare(strict_types=1);

use Tracejit\Tests\Context;

$source = <<<'PHP'
    <?php
    namespace Shop;
    class Cart {
        static function total(int $items) {
            for ($item = $amount = 0; $item < $items; $item++) $amount = ($amount * 3 + $item) & 0xffff;
            return $amount;
        }
    }
    Cart::total((int) ($argv[1] ?? 1000));
    echo getmypid();
    PHP;

/** Reads and removes the map of the process that printed its id. Gives its lines for regions. */
$takeMap = static function (Context $t, string $output): string {
    $path = '/tmp/perf-' . $t->matches('/^\d+$/D', $output)[0] . '.map';
    $t->true(is_file($path), "$path exists");
    $map = file_get_contents($path);
    unlink($path);
    $t->matches('/^[0-9a-f]+ [0-9a-f]+ tracejit_release_now$/m', $map);
    return preg_replace('/^\w+ \w+ tracejit_\w+\n/m', '', $map);
};

$tests = [];

$dumps = [
    'trace' => '/^trace: Shop\\\\Cart::total:5 MUL \$amount:int constant/m',
    'ir' => '/= phi .* \$amount$/m',
    'regs' => '/\(\$amount\):r\w+ = phi/',
    'asm' => '/^  ; .* \$amount\n  [a-z]+ /m',
];
foreach ($dumps as $stage => $pattern) {
    $tests["the $stage dump shows PHP's names"] = function (Context $t) use ($source, $stage, $pattern): void {
        $run = $t->run($source, ['tracejit.dump' => $stage]);
        $t->matches($pattern, $run->stderr);
        $t->matches('/^tracejit: region 1 Shop\\\\Cart::total \S+\.php:5$/m', $run->stderr);
    };
}

return $tests + [
    'the perf map names function, file and line' => function (Context $t) use ($source, $takeMap): void {
        $path = $t->write('cart.php', $source);
        $run = $t->runFile($path, ['tracejit.perf' => 'map']);
        [, $size, $name] = $t->matches('/^[0-9a-f]+ ([0-9a-f]+) (.*)\n$/D', $takeMap($t, $run->stdout));
        $t->same("Shop\\Cart::total $path:5", $name);
        $t->same($run->stats['code_bytes'], hexdec($size), 'the size');
    },

    'the perf map has one line for a region, whatever its file is called' =>
        function (Context $t) use ($source, $takeMap): void {
            $path = $t->write("a b\nc\r\t%s%n é.php", $source);
            $run = $t->runFile($path, ['tracejit.perf' => 'map'] + Context::EAGER);
            $lines = explode("\n", rtrim($takeMap($t, $run->stdout)));
            $t->same($run->stats['traces_compiled'], count($lines), 'the number of lines');
            foreach ($lines as $line) {
                $t->matches('~^[0-9a-f]+ [0-9a-f]+ .*/a b\?c\?\?%s%n é\.php:\d+$~', $line);
            }
        },

    'perf report has the PHP function on top' => function (Context $t) use ($source, $takeMap): void {
        $record = [$t->program('perf'), 'record', '-q', '--no-buildid', '-e', 'cpu-clock:u', '-o', 'perf.data', '--'];
        if ($t->sanitized || $t->exec([...$record, 'true'])->status !== 0) {
            $t->skip($t->sanitized ? 'the sanitizers would be on top' : 'perf may not record here');
        }
        $php = [...$t->target->php->tracejit(false), '-d', 'tracejit.perf=map'];
        $recording = $t->exec([...$record, ...$php, $t->write('cart.php', $source), '100000000']);
        $report = $t->exec([$t->program('perf'), 'report', '-q', '-i', 'perf.data', '--stdio', '--sort', 'symbol']);
        $takeMap($t, $recording->stdout);
        $t->matches('/^\s*[\d.]+% +\[\.\] Shop\\\\Cart::total /', $report->stdout);
    },

    'count_oplines counts compiled oplines, and handler calls by opcode' => function (Context $t): void {
        $loop = 'function f($n) { for ($i = 0; $i < $n; $i++) echo ""; } f((int) $argv[1]);';
        [$short, $long] = array_map(
            static fn (string $count): array => $t->run($loop, ['tracejit.count_oplines' => 1], [$count])->stats,
            ['1000', '2000'],
        );
        // ECHO, PRE_INC, and a comparison with its jump.
        $t->same(3000, $long['compiled_oplines'] - $short['compiled_oplines'], 'the oplines of 1,000 iterations');
        $t->same(1000, $long['engine_calls']['ECHO'] - $short['engine_calls']['ECHO'], 'their calls to ECHO');
        $t->true(!isset($t->run($loop, [], ['1000'])->stats['compiled_oplines']), 'nothing is counted by default');
    },

    'bench/coverage agrees with the interpreter on what an opline is' => function (Context $t): void {
        $t->program('cc');
        $workload = $t->write('loop.php', '<?php function next_of(int $i, $step = 1) { return $i + $step; }
            function f($n) { for ($i = 0; $i < $n; $i = next_of($i)) echo ""; }
            f(10000 * $argv[1]);');
        $coverage = [$t->php, '-n', "$t->root/bench/coverage", '--module', $t->module];
        $outcome = $t->exec([...$coverage, '--no-opcache', $workload]);
        $t->matches('/^loop +80,000 +100\.0% +12\.5% +ECHO 12\.5%$/m', $outcome->stdout);
        $t->same(0, $outcome->status, 'the exit status');
    },
];
