<?php

declare(strict_types=1);

// The commands that test on other versions of PHP and on other projects, as far as they need no download.

use Tracejit\Cli\Outcome;
use Tracejit\Tests\Context;

// Runs tests/real-suites on a made-up project. Its second test does $statements, which may call fail().
$realSuites = static function (Context $t, string $statements): Outcome {
    if ($t->sanitized) {
        $t->skip('the command does not depend on the build');
    }
    $t->write('project/vendor/bin/phpunit', '<?php
        function report($event, $fields) {
            $log = $_SERVER["argv"][array_search("--log-teamcity", $_SERVER["argv"]) + 1];
            file_put_contents($log, "##teamcity[$event $fields]\n", FILE_APPEND);
        }
        function fail($message) { report("testFailed", "name=\'second\' message=\'$message\'"); }
        report("testStarted", "name=\'first\'");
        for ($i = $sum = 0; $i < 1000; $i++) $sum += $i;
        report("testFinished", "name=\'first\'");
        report("testStarted", "name=\'second\'");
        $compiled = extension_loaded("tracejit");
        ' . $statements . '
        report("testFinished", "name=\'second\'");');
    $outcome = $t->exec([$t->php, '-n', "$t->root/tests/real-suites", '--module', $t->module, './project']);
    if (preg_match('/PHPUnit needs extensions.*/', $outcome->stdout, $lack) === 1) {
        $t->skip($lack[0]);
    }
    return $outcome;
};

return [
    'a real suite may fail alike on both engines' => function (Context $t) use ($realSuites): void {
        $outcome = $realSuites($t, 'fail("object #" . ($compiled ? 7 : 8));');
        $t->matches('/2 tests, of which 1 pass; regions run: default \d+, eager \d+, stress \d+\n/', $outcome->stdout);
        $t->same(0, $outcome->status, 'the exit status');
    },

    'a real suite fails on another verdict or an early end' => function (Context $t) use ($realSuites): void {
        $cases = [
            'if ($compiled) fail("wrong");' => '/second\n +tracejit: +failed: wrong\n +interpreter: passed/',
            'if ($compiled) exit(0);' => '/eager: in second: exit status 0/',
        ];
        foreach ($cases as $statements => $pattern) {
            $outcome = $realSuites($t, $statements);
            $t->matches($pattern, $outcome->stdout);
            $t->same(1, $outcome->status, 'the exit status');
        }
    },

    'a real test that varies on the interpreter is set aside' => function (Context $t) use ($realSuites): void {
        $outcome = $realSuites($t, 'file_put_contents("runs", "x", FILE_APPEND); fail("run " . filesize("runs"));');
        $t->contains('set aside, since they vary: second', $outcome->stdout);
        $t->same(0, $outcome->status, 'the exit status');
    },

    'with-php names the PHP to its command' => function (Context $t): void {
        $report = ['sh', '-c', '"$PHP" -n -r "echo PHP_VERSION;"; echo " $PHP_CONFIG"; exit 7'];
        $outcome = $t->exec(["$t->root/scripts/with-php", $t->phpConfig(), ...$report]);
        $t->same("{$t->target->php->version()} {$t->phpConfig()}\n", $outcome->stdout . $outcome->stderr);
        $t->same(7, $outcome->status, 'the exit status');
    },

    'a mistake in the arguments is named' => function (Context $t): void {
        $cases = [
            "'8.1' is neither a version" => ['tests/matrix', '8.1'],
            'Cannot run absent/php-config' => ['tests/matrix', 'absent/php-config'],
            '--only needs at least one PHP' => ['tests/matrix', '--only'],
            'unknown option --all' => ['tests/matrix', '--all'],
            "'php' is neither a version" => ['scripts/with-php', 'php', 'true'],
            'name a PHP and a command' => ['scripts/with-php', '8.4'],
            "'13' is not the name of a release" => ['scripts/debian-root', '13', 'true'],
            "unknown project 'absent'" => ['tests/real-suites', 'absent'],
            './absent has no vendor/bin/phpunit' => ['tests/real-suites', './absent'],
            "unknown mode 'fast'" => ['tests/real-suites', '--mode', 'fast'],
        ];
        foreach ($cases as $message => $command) {
            $command[0] = "$t->root/$command[0]";
            $outcome = $t->exec($command);
            $t->contains($message, $outcome->stderr);
            $t->same(2, $outcome->status, 'the exit status');
        }
    },
];
