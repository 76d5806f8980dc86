<?php

declare(strict_types=1);

// What explain makes of given profiles. They are written here, so that no verdict depends on timing.

use Tracejit\Cli\Outcome;
use Tracejit\Tests\Context;

// A function with one line, the second. Its seconds are by activity, and its exits by kind.
$function = static fn (string $name, array $seconds, array $exits = [], string $file = '/absent/app.php'): array => [
    'name' => $name, 'file' => $file, 'line' => 1, 'lines' => [[
        'line' => 2,
        'time' => array_map(
            static fn (string $activity, float $part): array
                => ['activity' => $activity, 'detail' => '', 'seconds' => $part],
            array_keys($seconds),
            $seconds,
        ),
        'exits' => array_map(
            static fn (string $kind, int $count): array => ['kind' => $kind, 'count' => $count],
            array_keys($exits),
            $exits,
        ),
        'facts' => [],
    ]],
];

/**
 * @param list<array<string, mixed>> $functions
 * @param array<string, mixed> $more members of the profile
 */
$explain = static function (Context $t, array $functions, float $compiling = 0.0, array $more = []): Outcome {
    $totals = ['compiler' => ['samples' => 100, 'seconds' => $compiling]];
    foreach (array_merge(...array_column(array_merge(...array_column($functions, 'lines')), 'time')) as $time) {
        $totals[$time['activity']] ??= ['samples' => 100, 'seconds' => 0.0];
        $totals[$time['activity']]['seconds'] += $time['seconds'];
    }
    $profile = $more + ['totals' => $totals, 'functions' => $functions, 'regions' => []];
    $stats = ['traces_compiled' => 9, 'evictions' => 0, 'not_compiled' => [], 'profile' => $profile];
    $file = $t->write('stats.json', json_encode($stats));
    return $t->exec([$t->php, '-n', "$t->root/cli/tracejit", 'explain', '--json', '--html', 'page.html', $file]);
};
$report = static fn (Context $t, mixed ...$profile): array
    => json_decode($explain($t, ...$profile)->stdout, true, flags: JSON_THROW_ON_ERROR);

return [
    'healthy means that the JIT paid and nothing stands out' => function (Context $t) use ($function, $report): void {
        $flat = array_map(static fn (int $i): array => $function("f$i", ['interpreter' => 0.01]), range(1, 30));
        $cases = [
            '/^The JIT saved an estimated 2\.00 s or more and cost 10 ms\. Healthy/'
                => [[$function('f', ['compiled' => 1.0])], 0.01],
            '/^The JIT saved an estimated 20 ms and cost 100 ms, so it made this run slower\.$/'
                => [[$function('f', ['compiled' => 0.01, 'builtin' => 1.0])], 0.1],
            '/ 30% of the time is in the interpreter/' => [[$function('f', ['compiled' => 0.7]), ...$flat], 0.0],
            '/ Compiling takes 22% of the time\.$/' => [[$function('f', ['compiled' => 0.78])], 0.22],
        ];
        foreach ($cases as $pattern => $profile) {
            $result = $report($t, ...$profile);
            $t->matches($pattern, $result['verdict']);
            $t->same(str_contains($pattern, 'Healthy'), $result['healthy'], 'whether it is healthy');
        }
    },

    'the dearest functions have their compiled share, and a reason for the rest' =>
        function (Context $t) use ($function, $report): void {
            $rows = $report($t, [
                $function('cold', ['interpreter' => 0.1]),
                $function('hot', ['compiled' => 0.5]),
                $function('leaky', ['compiled' => 0.1, 'interpreter' => 0.3], ['guard' => 900]),
            ])['functions'];
            $t->same(['hot' => 1.0, 'leaky' => 0.25, 'cold' => 0.0], array_column($rows, 'compiled', 'function'));
            $t->contains('line 2 leaves compiled code 900 times', $rows[1]['remark']);
            $t->contains('runs too little', $rows[2]['remark']);
        },

    'a hot exit of every kind is put in words' => function (Context $t) use ($function, $report): void {
        $kinds = array_keys($t->run('')->stats['exits']);
        foreach (array_chunk($kinds, 10) as $some) {
            $leaving = static fn (string $kind): array => $function($kind, ['compiled' => 0.1], [$kind => 5000]);
            $exits = $report($t, array_map($leaving, $some))['exits'];
            $t->same($some, array_column($exits, 'kind'), 'the kinds');
            $t->same([], preg_grep('/of the kind/', array_column($exits, 'reason')), 'the reasons that are a name');
        }
    },

    'advice has its price' => function (Context $t) use ($function, $report): void {
        $finding = $report($t, [$function('f', ['compiled' => 0.5, 'collector' => 0.5])])['findings'][0];
        $t->contains('gc_disable()', $finding['advice']);
        $t->contains('cycles are not freed', $finding['price']);
    },

    'the table and the flame graph lead to the source, in a phar too' =>
        function (Context $t) use ($function, $explain): void {
            $make = 'if (extension_loaded("phar") || @dl("phar")) {
                (new Phar("tool.phar"))->addFromString("src/a.php", "<?php\n\$packed = 1;\n");
                rename("tool.phar", "tool");
            }';
            $t->interpret($make, ['phar.readonly' => 0]);
            if (!is_file("{$t->folder()}/tool")) {
                $t->skip('this PHP has no phar');
            }
            $file = "phar://{$t->folder()}/tool/src/a.php";
            $callee = $function('<i>callee', ['compiled' => 1.0], file: $file);
            $stacks = [
                'stack_functions' => [$callee, $function('caller', [])],
                'stacks' => [['seconds' => 0.75, 'functions' => [0, 1]], ['seconds' => 0.25, 'functions' => [1]]],
            ];
            $explain($t, [$callee], more: $stacks);
            $page = file_get_contents("{$t->folder()}/page.html");
            $line = $t->matches('~<tr id="([\w-]+)".*\$packed = 1;~', $page)[1];
            $t->matches("~&lt;i&gt;callee</span> <a href=\"#$line\">a\\.php:2~", $page);
            $t->matches("~>caller</a>.*width:75\\.00%\"><a [^>]*href=\"#$line\">&lt;i&gt;callee<~", $page);
            $t->lacks('<i>callee', $page);

            $stacks['stacks'][0]['functions'] = [2];
            $t->contains("'functions' is missing or wrong", $explain($t, [$callee], more: $stacks)->stderr);
        },
];
