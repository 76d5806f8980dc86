<?php

declare(strict_types=1);

namespace Tracejit\Tests;

use Tracejit\Cli\Failure;
use Tracejit\Cli\Options;
use Tracejit\Cli\Php;

require __DIR__ . '/autoload.php';

const USAGE = <<<'TEXT'
    Usage: php tests/runner/main.php [options] [SUITE...]

    Runs the PHP tests on a module that is already built; tests/run builds it first.
    Suites: lowering, differential, requests, workloads, refcounts, features, generated (default: all).

      --filter TEXT    only the tests whose name contains this
      --seed N         for exit stress and generated programs (default: 1)
      --jobs N         tests at once (default: 2)
      --timeout N      seconds for one process (default: 60)
      --php BINARY     the PHP under test (default: the one that runs this command)
      --module FILE    tracejit.so built for that PHP (default: build/tracejit.so)
      --sanitized      the module is the sanitizer build
      --refresh        the lowering suite rewrites its expectations for this version of PHP
    TEXT;

Failure::exitWith('tests', static function () use ($argv): int {
    $valued = ['--filter', '--seed', '--jobs', '--timeout', '--php', '--module'];
    $options = Options::parse(array_slice($argv, 1), USAGE, $valued, ['--sanitized', '--refresh']);
    $suites = [
        'lowering' => new LoweringSuite($options->has('--refresh')),
        'differential' => new DifferentialSuite(),
        'requests' => new RequestsSuite(),
        'workloads' => new WorkloadsSuite(),
        'refcounts' => new RefcountsSuite(),
        'features' => new FeaturesSuite(),
        'generated' => new GeneratedSuite(),
    ];
    foreach (array_diff($options->operands, array_keys($suites)) as $unknown) {
        throw new Failure("unknown suite '$unknown'; the suites are " . implode(', ', array_keys($suites)));
    }
    $sanitizer = $options->has('--sanitized') ? new SanitizerEnvironment() : null;
    $php = Php::isolated($options->text('--php') ?? PHP_BINARY, $options->text('--module'));
    $php->requireTracejit();
    $target = new Target($php, $options->count('--seed', 1), $sanitizer !== null, $options->count('--timeout', 60));
    $filter = $options->text('--filter') ?? '';

    echo "PHP {$php->version()} with {$php->module()}\n";
    $report = new Report();
    foreach ($options->operands ?: array_keys($suites) as $suite) {
        [$start, $before] = [hrtime(true), $report->total()];
        $jobs = [];
        foreach ($suites[$suite]->tests($target) as $name => $test) {
            if (str_contains("$suite $name", $filter)) {
                $jobs[] = static fn () => $report->perform("$suite $name", $test);
            }
        }
        Pool::run($jobs, $options->count('--jobs', 2));
        printf("%-13s %4d tests in %.1f s\n", $suite, $report->total() - $before, (hrtime(true) - $start) / 1e9);
    }
    if ($report->total() === 0) {
        throw new Failure("no test's name contains '$filter'");
    }
    echo $report->summary(), "\n";
    return $report->failed ? 1 : 0;
});
