<?php

declare(strict_types=1);

use Tracejit\Cli\Outcome;
use Tracejit\Tests\Context;

$tracejit = static fn (Context $t, string $command, string ...$words): Outcome => $t->exec(
    [$t->php, '-n', "$t->root/cli/tracejit", $command, '--module', $t->module, ...$words],
    // The command honours ini files, and the machine's own must not reach the test.
    ['PHPRC' => $t->write('php.ini', ''), 'PHP_INI_SCAN_DIR' => '', 'XDG_CACHE_HOME' => "{$t->folder()}/cache"],
);

/** Three functions with a hot loop each. It misbehaves if $fault holds; $ran says which of them ran compiled. */
$faulty = static fn (Context $t, string $fault): string => $t->write('faulty app.php', <<<PHP
    <?php namespace App;
    function first() { for (\$i = \$sum = 0; \$i < 20000; \$i++) \$sum += \$i; }
    function second() { for (\$i = \$sum = 0; \$i < 20000; \$i++) \$sum ^= \$i; }
    function third() { for (\$i = \$sum = 0; \$i < 20000; \$i++) \$sum -= \$i; }
    \$status = extension_loaded('tracejit') ? tracejit_status(...) : fn () => ['regions_entered' => 0];
    \$a = \$status()['regions_entered']; first();
    \$b = \$status()['regions_entered']; second();
    \$c = \$status()['regions_entered']; third();
    \$ran = ['first' => \$b > \$a, 'second' => \$c > \$b, 'third' => \$status()['regions_entered'] > \$c];
    echo ($fault) ? 'wrong' : 'right';
    PHP);

return [
    'run turns the JIT on and passes on arguments and exit status' => function (Context $t) use ($tracejit): void {
        $app = $t->write('app.php', '<?php echo json_encode([tracejit_status()["enabled"], ini_get("precision"),
            ...array_slice($argv, 1)]); exit(7);');
        $outcome = $tracejit($t, 'run', '-d', 'precision=5', $app, '--help', 'two words');
        $t->same('[true,"5","--help","two words"]', $outcome->stdout);
        $t->same(7, $outcome->status, 'the exit status');
    },

    "run keeps profiles in the user's cache folder, unless told otherwise" => function (Context $t) use ($tracejit): void {
        $app = $t->write('app.php', '<?php for ($i = 0; $i < 99999; $i++); echo ini_get("tracejit.cache_dir");');
        $folder = "{$t->folder()}/cache/tracejit/profiles";
        $t->same('', $tracejit($t, 'run', '--no-cache', $app)->stdout);
        $t->same('other', $tracejit($t, 'run', '-d', 'tracejit.cache_dir=other', $app)->stdout);
        $t->true(!is_dir($folder), 'the folder has not been made');
        $t->same($folder, $tracejit($t, 'run', $app)->stdout);
        $t->same(1, count(glob("$folder/app.php-*.profiles")), 'the number of files');

        $env = ['PHPRC' => $t->write('php.ini', 'tracejit.cache_dir=configured'), 'PHP_INI_SCAN_DIR' => ''];
        $command = [$t->php, '-n', "$t->root/cli/tracejit", 'run', '--module', $t->module];
        $t->same('configured', $t->exec([...$command, $app], $env)->stdout);
        $t->same('', $t->exec([...$command, '--no-cache', $app], $env)->stdout);
    },

    'bisect gives each run the same cache' => function (Context $t) use ($tracejit, $faulty): void {
        $app = $faulty($t, '$ran["second"] && tracejit_status()["restored_functions"] > 0');
        $t->same('right', $tracejit($t, 'run', '-d', 'tracejit.cache_dir=kept', $app)->stdout);
        [$file] = glob("{$t->folder()}/kept/*");
        $before = file_get_contents($file);
        $t->contains('App\second', $tracejit($t, 'bisect', '-d', 'tracejit.cache_dir=kept', $app)->stdout);
        $t->true($before === file_get_contents($file), "the user's cache is as it was");
    },

    'bad input is named' => function (Context $t) use ($tracejit): void {
        $app = $t->write('app.php', '<?php');
        $cases = [
            "unknown command 'walk'" => ['walk', $app],
            'name the PHP file' => ['run'],
            'cannot read the file absent.php' => ['run', 'absent.php'],
            'unknown option --fast' => ['run', '--fast', $app],
            'the module absent.so does not exist' => ['run', '--module', 'absent.so', $app],
            'does not load' => ['run', '--module', $app, $app],
            'cannot find the program no-such-php' => ['run', '--php', 'no-such-php', $app],
            "--ignore takes a regular expression without delimiters, not '('" => ['compare', '--ignore', '(', $app],
            "--runs takes a whole number from 1 up, not '0'" => ['compare', '--runs', '0', $app],
        ];
        foreach ($cases as $message => $words) {
            $outcome = $tracejit($t, ...$words);
            $t->contains($message, $outcome->stderr);
            $t->same(2, $outcome->status, 'the exit status');
        }
    },

    'compare times three engines, with progress on stderr' => function (Context $t) use ($tracejit): void {
        $app = $t->write('app.php', '<?php exit(fgets(STDIN) === $argv[1] ? 0 : 1);');
        $outcome = $tracejit($t, 'compare', '--runs', '2', '--stdin', $t->write('input', 'hello'), $app, 'hello');
        $t->matches('/CPU seconds .* wall seconds/', $outcome->stdout);
        $t->matches('/^interpreter .* 1\.00x\nopcache-jit .*x\ntracejit .*x$/m', $outcome->stdout);
        $t->matches('/The output is the same on all three\.\n\z/', $outcome->stdout);
        $t->contains('run 2 of 2: tracejit', $outcome->stderr);
        $t->same(0, $outcome->status, 'the exit status');
    },

    'compare reports different output' => function (Context $t) use ($tracejit): void {
        $app = $t->write('app.php', '<?php echo "same\n", extension_loaded("tracejit") ? "on" : "off";');
        $outcome = $tracejit($t, 'compare', '--runs', '1', $app);
        $t->contains('tracejit differs from the interpreter: output line 2 is "on", expected "off"', $outcome->stdout);
        $t->lacks('opcache-jit differs', $outcome->stdout);
        $t->same(1, $outcome->status, 'the exit status');
    },

    'compare tells output that varies by itself from a wrong result' => function (Context $t) use ($tracejit): void {
        $app = $t->write('app.php', '<?php $isOn = extension_loaded("tracejit");
            echo "Time: 00:00.", random_int(100, 999), ", Memory: ", $isOn ? 8 : 6, ".00 MB\n";
            echo "took ", hrtime(true), " ns for ", $isOn && $argc > 1 ? "41" : "42", "\n";');
        $outcome = $tracejit($t, 'compare', '--runs', '1', $app);
        $t->contains('the starred words were not compared: "took * ns for 42"', $outcome->stdout);
        $t->same(0, $outcome->status, 'the exit status');

        $outcome = $tracejit($t, 'compare', '--runs', '1', $app, 'wrong');
        $t->matches('/^tracejit differs .* "took \* ns for 41", expected "took \* ns for 42"$/m', $outcome->stdout);
        $t->same(1, $outcome->status, 'the exit status');
    },

    'compare sorts lines that come in any order, and ignores what it is told to' =>
        function (Context $t) use ($tracejit): void {
            $app = $t->write('app.php', '<?php file_put_contents("runs", "x", FILE_APPEND);
                $lines = range(1, 30);
                shuffle($lines);
                echo str_repeat("retry\n", filesize("runs")), implode("\n", $lines);');
            $outcome = $tracejit($t, 'compare', '--runs', '1', $app);
            $t->contains('varies on the interpreter itself, so it cannot be checked', $outcome->stdout);
            $t->same(2, $outcome->status, 'the exit status');

            $outcome = $tracejit($t, 'compare', '--runs', '1', '--ignore', '^retry$', $app);
            $t->contains("so they were sorted.\nThe output is the same", $outcome->stdout);
            $t->same(0, $outcome->status, 'the exit status');
        },

    'bisect leaves a sound script alone' => function (Context $t) use ($tracejit, $faulty): void {
        $outcome = $tracejit($t, 'bisect', $faulty($t, 'false'));
        $t->contains('behaves the same', $outcome->stdout);
        $t->same(0, $outcome->status, 'the exit status');
    },

    'bisect finds region, pass and a working exclusion' => function (Context $t) use ($tracejit, $faulty): void {
        $pass = $t->run('echo tracejit_status()["passes"][0];')->stdout;
        $app = $faulty($t, "\$ran['second'] && ini_get('tracejit.disable_passes') !== '$pass'");
        $outcome = $tracejit($t, 'bisect', $app);
        $t->matches('/^Region: +region \d+, App\\\\second at .*faulty app\.php:3$/m', $outcome->stdout);
        $t->same($pass, $t->matches('/^Pass: +(.*)$/m', $outcome->stdout)[1], 'the pass');
        $t->same(1, $outcome->status, 'the exit status');
        $exclusion = $t->matches('/^tracejit\.exclude="App\?second"$/m', $outcome->stdout)[0];
        $t->same('wrong', $tracejit($t, 'run', $app)->stdout);
        $t->same('right', $tracejit($t, 'run', '-d', $exclusion, $app)->stdout);
    },

    'bisect excludes every region with the fault' => function (Context $t) use ($tracejit, $faulty): void {
        $outcome = $tracejit($t, 'bisect', $faulty($t, '$ran["first"] || $ran["third"]'));
        $t->matches('/^Pass: +none/m', $outcome->stdout);
        $t->contains('tracejit.exclude="App?first,App?third"', $outcome->stdout);
    },

    'bisect says when two regions fail only together' => function (Context $t) use ($tracejit, $faulty): void {
        $outcome = $tracejit($t, 'bisect', $faulty($t, '$ran["first"] && $ran["third"]'));
        $t->matches('/^Region: .*App\\\\third .*only together with region \d+/m', $outcome->stdout);
    },

    'bisect says when compiled code is not at fault' => function (Context $t) use ($tracejit, $faulty): void {
        $outcome = $tracejit($t, 'bisect', $faulty($t, 'extension_loaded("tracejit")'));
        $t->contains('even with nothing compiled', $outcome->stdout);
    },

    'bisect refuses a script that varies by itself' => function (Context $t) use ($tracejit): void {
        $app = $t->write('app.php', '<?php echo hrtime(true);');
        $outcome = $tracejit($t, 'bisect', $app);
        $t->contains('varies on the interpreter itself', $outcome->stderr);
        $t->same(2, $outcome->status, 'the exit status');
        $t->contains('behaves the same', $tracejit($t, 'bisect', '--ignore', '^\d+$', $app)->stdout);
    },

    'bench/compare prints a row and the means' => function (Context $t): void {
        $outcome = $t->exec([
            $t->php, '-n', "$t->root/bench/compare", '--module', $t->module, '--scale', '0.01', '--runs', '1', 'nbody',
        ]);
        $t->matches('/^nbody .*x\ngeometric mean +[\d.]+x +[\d.]+x$/m', $outcome->stdout);
        $t->same(0, $outcome->status, 'the exit status');
    },

    'bench/compare can run its engines at once on one core' => function (Context $t): void {
        // Each engine waits for the other two, and fails unless it has a single core.
        $meeting = $t->write('meeting.php', '<?php
            touch(__DIR__ . "/" . getmypid() . ".here");
            for ($end = time() + 20; count(glob(__DIR__ . "/*.here")) < 3; usleep(1000)) if (time() > $end) exit(1);
            exit(1 - preg_match("/^Cpus_allowed_list:\\s+\\d+$/m", file_get_contents("/proc/self/status")));');
        $options = ['--module', $t->module, '--together', '--runs', '1'];
        $outcome = $t->exec([$t->php, '-n', "$t->root/bench/compare", ...$options, $meeting]);
        $t->matches('/^meeting .*x$/m', $outcome->stdout);
        $t->same(0, $outcome->status, 'the exit status');
    },
];
