<?php

declare(strict_types=1);

use Tracejit\Tests\Context;
use Tracejit\Tests\Features\Manual;

require_once __DIR__ . '/support/Manual.php';

$oneTest = " --filter 'bad input is named' features";

// What is added to a command to scale it down. Those that start with `tracejit` or `php` need no entry to run as they are.
$run = [
    './try' => '',
    './try app.php arguments' => '',
    'tests/run' => $oneTest,
    'tests/run --filter limits features' => $oneTest,
    'tests/generator/run --module build/tracejit.so --count 20000' => ' --count 3',
    'tests/generator/run --module build/tracejit.so --requests --count 500' => ' --count 1',
    'tests/generator/run --module build/tracejit.so --pool --count 5000' => ' --count 1',
    'tests/generator/run --module build/tracejit.so --cache --count 5000' => ' --count 1',
    'tests/generator/run --module build/tracejit.so --shrink 417' => '',
    'tests/real-suites --list' => '',
    'bench/compare --together --scale 3 kernels' => ' --scale 0.01 --runs 1',
    'bench/compare --together --scale 5 libraries' => ' --scale 0.01 --runs 1',
    'bench/compare --together --no-opcache --cache tools' => ' --scale 0.01 --runs 1',
    'bench/coverage libraries' => ' --scale 0.01',
    'bench/coverage' => ' --scale 0.01 yaml',
    'bench/coverage --top 10 twig app.php' => ' --scale 0.01',
    'perf record php -d tracejit.perf=map app.php' => '',
    'perf report --sort symbol' => '',
    'perf record -k mono -g php -d tracejit.perf=jitdump app.php' => '',
    'perf inject --jit -i perf.data -o perf.jit.data' => '',
    'perf report -i perf.jit.data --stdio' => '',
    'perf annotate -i perf.jit.data --stdio' => '',
];

$excused = [
    'sudo apt-get install g++ make php-dev libasmjit-dev libmimalloc-dev' => 'needs root',
    'phpize && ./configure && make -j"$(nproc)" && sudo make install' => 'a whole build; tests/packaging makes it',
    'cmake -B build -DTRACEJIT_WERROR=OFF && cmake --build build --parallel "$(nproc)"' => 'a whole build',
    'sudo cmake --install build' => 'needs root; tests/packaging runs it with DESTDIR',
    'cpack --config build/CPackConfig.cmake' => "needs CMake's folder; tests/packaging runs it",
    'sudo apt-get install ./php*-tracejit_*_amd64.deb' => 'needs root; .ci/run does it in a Debian root',
    'scripts/build build tracejit -DCMAKE_UNITY_BUILD=OFF' => 'a whole build',
    'php -n tests/runner/main.php --module build/tracejit.so lowering' => 'it is the lowering suite',
    'tests/run --refresh lowering' => 'rewrites the expectations',
    'scripts/lint' => '.ci/run runs it',
    'tests/run --sanitize' => 'needs the sanitizer build; .ci/run runs it',
    'tests/generator/run --module build-sanitize/tracejit.so --sanitized --count 2000' => 'needs the sanitizer build',
    'PHP_CONFIG=/path/to/php-config BUILD_DIR=build-85 tests/run' => 'needs a second PHP; .ci/run runs it',
    'bench/compare --together --no-opcache cliffs' => 'some of its programs cannot be scaled down',
    'bench/sites/laravel/race --workers 8 --warm-up 480' => "needs the site's packages; the serve tests time a page",
    'bench/sites/wordpress/race --workers 8' => "needs the site's packages",
    'bench/sites/mediawiki/race' => "needs the site's packages",
    'bench/real-tools' => 'downloads the tools',
    'bench/real-suites' => 'downloads the projects',
    'tests/soak/run --workers 16 --requests 200000 --buffer 1M' => 'takes minutes; the soak tests are short runs of it',
    'tests/matrix' => 'several whole builds',
    'tests/matrix /path/to/php-config' => 'several whole builds',
    'tests/matrix --real-suites' => 'several whole builds',
    'tests/matrix --only 8.4 -- requests' => 'a whole build',
    'tests/real-suites' => 'downloads the projects',
    'tests/real-suites --mode eager twig' => 'downloads the project',
    'tests/real-suites --php /path/to/php --module build-85/tracejit.so' => 'downloads the projects',
    'tests/real-suites path/to/project' => 'needs a project; the matrix tests make one',
    'tests/php-suite path/to/php-src' => "needs PHP's sources",
    'tests/php-suite --repeat path/to/php-src' => "needs PHP's sources",
];

// For commands that match, another that must succeed on this machine.
$needs = [
    '/^perf /' => 'perf record -q -o probe.data true',
    '/\bphp-cgi\b| --(requests|pool) /' => 'test -x bin/php-cgi',
    '~^bench/(?!.*kernels)~' => 'dpkg-query --status $(cat bench/packages.txt)',
];

$scaled = static fn (string $command): ?string => match (true) {
    isset($excused[$command]) => null,
    isset($run[$command]) => $command . $run[$command],
    default => preg_match('~^(tracejit|cli/tracejit|php) ~', $command) === 1 ? $command : null,
};

$root = dirname(__DIR__, 2);
$tests = $everyCommand = [];
// The commands of that page need the real tools, with which tests/tools runs them.
$pages = array_diff(glob("$root/docs/*.md"), ["$root/docs/tools.md"]);
foreach (["$root/README.md", "$root/CONTRIBUTING.md", ...$pages] as $page) {
    $commands = Manual::commands(file_get_contents($page));
    array_push($everyCommand, ...$commands);
    $runnable = array_filter(array_map($scaled, $commands));
    if ($runnable === []) {
        continue;
    }
    $tests['the commands in ' . basename($page) . ' work'] = function (Context $t) use ($runnable, $needs): void {
        if ($t->sanitized) {
            $t->skip('the manual is about the ordinary build');
        }
        $manual = new Manual($t);
        $unmet = [];
        foreach ($runnable as $command) {
            foreach ($needs as $pattern => $probe) {
                if (preg_match($pattern, $command) === 1 && $manual->type($probe)->status !== 0) {
                    $unmet[$probe] = $probe;
                    continue 2;
                }
            }
            $outcome = $manual->type($command);
            $t->true($outcome->status === 0, "`$command` succeeds; it ends with {$outcome->complaint()}");
        }
        if ($unmet !== []) {
            $t->skip('some were not run, since this fails here: ' . implode('; ', $unmet));
        }
    };
}

return $tests + [
    'every command is run or excused' => function (Context $t) use ($everyCommand, $scaled, $run, $excused): void {
        $isUnknown = static fn (string $command): bool => $scaled($command) === null && !isset($excused[$command]);
        $t->same([], array_values(array_filter($everyCommand, $isUnknown)), 'what ' . __FILE__ . ' does not list');
        $t->same([], array_values(array_diff(array_keys($run + $excused), $everyCommand)), 'what the manual no longer has');
    },
];
