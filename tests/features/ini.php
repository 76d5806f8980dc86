<?php

declare(strict_types=1);

use Tracejit\Tests\Context;

$badValues = [
    'enable' => ['maybe', 'on or off'],
    'hot_loop' => ['0', 'from 1 to'],
    'hot_func' => ['12x', 'from 1 to'],
    'hot_side_exit' => ['99999999999999999999', 'from 1 to'],
    'buffer_size' => ['2G', 'from 64K to 1G'],
    'perf' => ['flame', 'jitdump, map or off'],
    'huge_pages' => ['2M', 'on or off'],
    'gdb' => ['lldb', 'on or off'],
    'profile' => ['functions', 'lines, full or off'],
    'dump' => ['ir,everything', 'regions, trace, ir, regs, asm'],
    'stats_file' => ['stats-%d.json', 'process id'],
    'verify' => ['2', 'on or off'],
    'stress_exits' => ['-1', 'seed'],
    'max_traces' => ['-2', '-1 for no limit'],
    'skip_traces' => ['1.5', 'from 0 up'],
    'disable_passes' => ['no-such-pass', 'comma-separated list of'],
];

$withIniFile = static fn (Context $t, string $ini, string $code) => $t->exec(
    [$t->php, '-n', '-c', $t->write('test.ini', "extension=\"$t->module\"\n$ini"), '-r', $code],
);

return [
    'a bad value at start-up is named, and the default stands' => function (Context $t) use (
        $badValues, $withIniFile,
    ): void {
        $code = 'echo "\n", json_encode(ini_get_all("tracejit", false));';
        $defaults = $withIniFile($t, '', $code)->stdout;
        foreach ($badValues as $option => [$value, $accepts]) {
            $outcome = $withIniFile($t, "tracejit.$option=\"$value\"", $code);
            $t->contains("Invalid value \"$value\" for tracejit.$option", $outcome->stdout . $outcome->stderr);
            $t->contains($accepts, $outcome->stdout . $outcome->stderr);
            $t->true(str_ends_with($outcome->stdout, $defaults), "tracejit.$option has its default");
        }
    },

    'ini_set refuses a bad value and keeps the old one' => function (Context $t): void {
        $run = $t->run('ini_set("tracejit.hot_loop", "7");
            var_export([ini_set("tracejit.hot_loop", "soon"), ini_get("tracejit.hot_loop")] === [false, "7"]);');
        $t->matches('/Warning: .*"soon" for tracejit\.hot_loop: it accepts an integer.*true\z/s', $run->stdout);
    },

    'what people write in ini files is accepted' => function (Context $t) use ($withIniFile): void {
        $pass = strtoupper($t->run('echo tracejit_status()["passes"][0];')->stdout);
        $lines = [
            'enable=On', 'enable = yes', 'enable=TRUE', 'enable="off"', 'enable=none', "enable='No'", 'enable=',
            'hot_loop = " 5 "', 'buffer_size=64m', 'buffer_size=64K', 'buffer_size=1g', 'buffer_size=1048576',
            'perf=off', 'perf=0', 'perf=', 'dump="IR, asm,"', 'dump=none', 'stats_file=off', 'verify=Yes',
            'stress_exits=off', 'max_traces=-1', 'max_traces=0', "disable_passes=\"$pass, $pass\"",
            'exclude="*/vendor/*, slow_*"',
        ];
        foreach ($lines as $line) {
            $outcome = $withIniFile($t, "tracejit.$line\r\ntracejit.max_traces=0\r\n", 'echo "ran";');
            $t->same('ran', $outcome->stdout . $outcome->stderr, "the output with $line");
        }
    },

    'ini_set takes the words for on and off' => function (Context $t): void {
        $run = $t->run('foreach (["Off", "ON", "no", "yes", "false", "true", "none", " 1\r\n", false, true] as $word) {
            ini_set("tracejit.enable", $word);
            echo (int) tracejit_status()["enabled"];
        }');
        $t->same('0101010101', $run->stdout);
    },

    'a script cannot set what writes files or sizes the buffer' => function (Context $t): void {
        $run = $t->run('$values = ["perf" => "map", "dump" => "ir", "stats_file" => "x", "buffer_size" => "1M"];
            foreach ($values as $option => $value) echo json_encode(ini_set("tracejit.$option", $value)), " ";');
        $t->same('false false false false ', $run->stdout);
    },

    'tracejit.enable is restored when the request ends' => function (Context $t): void {
        $cgi = $t->target->cgi() ?? $t->skip('php-cgi is not installed');
        $app = $t->write('app.php', '<?php $on = tracejit_status()["enabled"]; ini_set("tracejit.enable", !$on);
            echo "[", (int) $on, (int) tracejit_status()["enabled"], "]";');
        foreach ([1 => '[10]', 0 => '[01]'] as $enable => $reply) {
            $run = $cgi->jit(['-q', '-T', '3', $app], true, ['tracejit.enable' => $enable]);
            $t->same(3, substr_count($run->stdout, $reply), "the number of replies $reply");
        }
    },

    'loops and functions have their own thresholds' => function (Context $t): void {
        $never = 1_000_000_000;
        $loop = 'for ($i = 0; $i < 5000; $i++);';
        $calls = 'function twice($x) { return 2 * $x; } array_map("twice", range(1, 5000));';
        foreach ([[$loop, 'hot_loop', 'hot_func'], [$calls, 'hot_func', 'hot_loop']] as [$source, $own, $other]) {
            $t->true($t->run($source, ["tracejit.$own" => 2, "tracejit.$other" => $never])->ranCompiledCode(), $own);
            $run = $t->run($source, ["tracejit.$own" => $never, "tracejit.$other" => 2]);
            $t->true(!$run->ranCompiledCode(), "$other leaves it alone");
        }
    },

    'a threshold can change in mid-script' => function (Context $t): void {
        $run = $t->run('function spin() { for ($i = 0; $i < 5000; $i++); }
            spin();
            echo tracejit_status()["traces_compiled"];
            ini_set("tracejit.hot_loop", 2);
            spin();', ['tracejit.hot_loop' => 1_000_000_000]);
        $t->same('0', $run->stdout);
        $t->true($run->ranCompiledCode(), 'compiled code ran');
    },
];
