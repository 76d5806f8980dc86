<?php

declare(strict_types=1);

use Tracejit\Cli\TempFolder;
use Tracejit\Tests\Context;
use Tracejit\Tests\Features\Site;

require_once __DIR__ . '/support/Site.php';

/** Builds support/call_observer.c, which says what it observes, once for all tests. */
$observer = static function (Context $t): string {
    static $folder = new TempFolder();
    static $library = null;
    if ($library !== null) {
        return $library;
    }
    $includes = $t->exec([$t->phpConfig(), '--includes'])->stdout;
    $output = tempnam($folder->path, 'observer');
    $build = $t->exec([
        $t->program('cc'), '-shared', '-fPIC', '-D_GNU_SOURCE', '-DZEND_COMPILE_DL_EXT',
        ...explode(' ', trim($includes)), __DIR__ . '/support/call_observer.c', '-o', $output,
    ]);
    return $build->status === 0 ? $library = $output : $t->fail($build->complaint());
};

/** Each has declarations, the body of a hot loop, and a line that the observer must print. */
$cases = [
    'user functions' => [
        'function begin_f($x) { return $x + 1; } function end_f($x) { return $x * 2; }
        function both_f($x) { return plain($x) + end_f($x); }',
        '$sum += begin_f($i) + end_f($i) + both_f($i);',
        '< end_f 1198',
    ],
    'built-in functions' => ['', '$sum += abs(-$i) + ord("a$i") + strlen(str_repeat("x", $i % 3));', '> abs -599'],
    'methods and callbacks' => [
        'class A { function both_m($x) { return $x; } static function end_s($x) { return $x; } }
        function both_callback($x) { return plain($x); }',
        '$sum += (new A)->both_m($i) + A::end_s($i) + array_map("both_callback", [$i])[0] + both_callback(...)($i);',
        '< both_m 599',
    ],
    'a function with a hot loop of its own' => [
        'function both_loop($n) { for ($i = 0; ; $i++) if ($i >= $n) return $i; }',
        'if ($i % 50 === 0) $sum += both_loop($i);',
        '< both_loop 550',
    ],
    'generators and exceptions' => [
        'function both_items($x) { yield $x; yield $x + 1; }
        function thrower($x) { if ($x % 7 === 0) throw new Exception(); return $x; }
        function both_risky($x) { return thrower($x); }',
        'foreach (both_items($i) as $item) $sum += $item; try { $sum += both_risky($i); } catch (Exception) {}',
        '< both_risky nothing',
    ],
    'a user function from mid-request on' => [
        'function late($x) { return $x + 1; }',
        '$sum += late($i); if ($i % 600 === 500) observe_from_now("late");',
        '< late 600',
    ],
    'a built-in function from mid-request on' => [
        '',
        '$sum += intdiv($i, 2); if ($i % 600 === 500) observe_from_now("intdiv");',
        '< intdiv 299',
    ],
];

$tests = [];
foreach ($cases as $name => [$declarations, $body, $line]) {
    $source = $declarations . '
        function plain($x) { return $x & 3; }
        function unobserved() { for ($i = $sum = 0; $i < 3000; $i++) $sum += plain($i); return $sum; }
        function run() { for ($i = $sum = 0; $i < 600; $i++) { $sum += plain($i); ' . $body . ' } return $sum; }
        echo run(), " ", unobserved();';

    $tests["sees $name on the command line"] = function (Context $t) use ($observer, $source, $line): void {
        foreach ([[[], false], [Context::EAGER, false], [Context::EAGER, true]] as [$thresholds, $opcache]) {
            $ini = ['extension' => $observer($t), 'tracejit.count_oplines' => 1] + $thresholds;
            $run = $t->matchesInterpreter($source, $ini, opcache: $opcache);
            $t->contains($line, $run->stdout);
            $t->true($run->stats['compiled_oplines'] > 10_000, 'the unobserved code ran compiled');
        }
    };

    $tests["sees $name across requests"] = function (Context $t) use ($observer, $source, $line): void {
        Site::compare($t, ['index.php' => $source], function (Site $site) use ($t, $line): void {
            $t->contains($line, $site->warm());
        }, ['extension' => $observer($t)]);
    };
}
return $tests;
