<?php

declare(strict_types=1);

// The command follows a program into the PHP processes that it starts.

use Tracejit\Cli\Outcome;
use Tracejit\Tests\Context;

$tracejit = static fn (Context $t, string $command, string ...$words): Outcome => $t->exec(
    [$t->php, '-n', "$t->root/cli/tracejit", $command, '--module', $t->module, ...$words],
    [
        'PHPRC' => $t->write('php.ini', ''),
        'PHP_INI_SCAN_DIR' => "{$t->folder()}/conf.d",
        'XDG_CACHE_HOME' => "{$t->folder()}/cache",
        'PATH' => "{$t->folder()}/bin:" . getenv('PATH'),
    ],
);

/** @return array<string, mixed> */
$explain = static function (Context $t, string ...$words) use ($tracejit): array {
    if ($t->sanitized) {
        $t->skip('the sanitizers change where the time goes');
    }
    return json_decode($tracejit($t, 'explain', '--json', ...$words)->stdout, true, flags: JSON_THROW_ON_ERROR);
};

/** A script that starts PHP with these arguments. */
$parent = static fn (Context $t, string ...$arguments): string => $t->write('parent.php', '<?php
    exit(proc_close(proc_open([PHP_BINARY, ...' . var_export($arguments, true) . '], [], $pipes)));');

$state = '<?php echo json_encode([tracejit_status()["enabled"], ini_get("precision"), ...array_slice($argv, 1)]);';
$busy = 'do { md5(str_repeat("x", 99999)); $usage = getrusage(); }
    while ($usage["ru_utime.tv_sec"] + $usage["ru_utime.tv_usec"] / 1e6 < 0.25);';

return [
    "run hands its settings to a child, and keeps the user's ini folder" =>
        function (Context $t) use ($tracejit, $parent, $state): void {
            $t->write('conf.d/own.ini', 'precision=7');
            $script = $parent($t, $t->write('child.php', $state));
            $t->same('[true,"7"]', $tracejit($t, 'run', $script)->stdout);
            $t->same('[true,"5"]', $tracejit($t, 'run', '-d', 'precision=5', $script)->stdout);
        },

    'run finds a command in PATH, in PHP or not' => function (Context $t) use ($tracejit, $state): void {
        chmod($t->write('bin/tool', "#!/usr/bin/env php\n$state"), 0755);
        chmod($t->write('bin/wrapper', "#!/bin/sh\nexec tool wrapped \"\$@\""), 0755);
        $t->same('[true,"14","-v"]', $tracejit($t, 'run', 'tool', '-v')->stdout);
        $t->same('[true,"14","wrapped","a b"]', $tracejit($t, 'run', 'wrapper', 'a b')->stdout);
        $t->contains('PATH has no such command', $tracejit($t, 'run', 'absent-tool')->stderr);
        $script = $t->write('a.sh', "#!/bin/sh\n");
        $t->contains('neither a PHP file nor executable', $tracejit($t, 'run', $script)->stderr);
    },

    'run does not read settings from a folder that others can write to' =>
        function (Context $t) use ($tracejit): void {
            $shared = dirname($t->write('cache/tracejit/ini/other', ''));
            chmod($shared, 0777);
            $script = $t->write('app.php', '<?php echo tracejit_status()["enabled"], getenv("PHP_INI_SCAN_DIR");');
            $t->lacks($shared, $t->matches('/^1.+/', $tracejit($t, 'run', $script)->stdout)[0]);
        },

    'compare gives a child the engine of its row' => function (Context $t) use ($tracejit, $parent): void {
        $child = $t->write('child.php', '<?php file_put_contents("log", json_encode([
            extension_loaded("tracejit"), opcache_get_status(false)["jit"]["on"] ?? false]), FILE_APPEND);');
        $t->same(0, $tracejit($t, 'compare', '--runs', '1', $parent($t, $child))->status, 'the exit status');
        $t->same('[false,false][false,true][true,false]', file_get_contents("{$t->folder()}/log"));
    },

    'explain names the slow line of a child' => function (Context $t) use ($explain, $parent): void {
        $child = $t->write('child.php', '<?php
            function changed(array $row, int $i): int {
                $row[$i % 100] = $i;
                return $row[0];
            }
            for ($i = 0, $row = range(0, 499); $i < 60000; $i++) changed($row, $i);');
        $report = $explain($t, $parent($t, $child));
        $first = $report['findings'][0];
        $t->same([2, 'array_copy', $child, 3], [$report['processes'], $first['kind'], $first['file'], $first['line']]);
    },

    'explain does not call healthy what it did not see' => function (Context $t) use ($explain, $parent, $busy): void {
        $report = $explain($t, $parent($t, '-n', '-r', $busy));
        $t->same(false, $report['healthy'], 'whether it is healthy');
        $t->matches('/^About \d+% of the processor time .* was not seen/', $report['verdict']);
    },

    'explain waits for a worker that outlives its parent, and counts its time' =>
        function (Context $t) use ($explain, $busy): void {
            // The worker starts on its work only once the parent's end has closed the pipe.
            $script = $t->write('parent.php', '<?php $worker = proc_open([PHP_BINARY, ...array_slice($argv, 1)],
                [["pipe", "r"]], $pipes); usleep(200000);');
            $t->same(2, $explain($t, $script, '-r', "fgets(STDIN); $busy")['processes'], 'the number of profiles');
            $t->contains('was not seen', $explain($t, $script, '-n', '-r', "fgets(STDIN); $busy")['verdict']);
        },

    "a restart with opcache's JIT gets a remedy that works" => function (Context $t) use ($tracejit, $explain): void {
        // It restarts as composer/xdebug-handler does.
        $tool = $t->write('tool.php', '<?php
            if (getenv("TOOL_ALLOW_XDEBUG") === false) {
                putenv("TOOL_ALLOW_XDEBUG=internal|3.0|1|*|");
                $jit = ["-dopcache.enable_cli=1", "-dopcache.jit=tracing", "-dopcache.jit_buffer_size=16M"];
                exit(proc_close(proc_open([PHP_BINARY, ...$jit, __FILE__], [], $pipes)));
            }
            for ($i = 0; $i < 400; $i++) md5(str_repeat("x", 50000));
            var_export(tracejit_status()["enabled"]);');
        $t->write('conf.d/opcache.ini', $t->target->php->has('zend opcache') ? '' : 'zend_extension=opcache');
        $outcome = $tracejit($t, 'run', $tool);
        $t->same('false', $outcome->stdout);
        $remedy = $t->matches('/put (\S+) in the environment/', $outcome->stderr)[1];
        $t->same('true', $tracejit($t, 'run', 'env', $remedy, 'php', $tool)->stdout);
        $report = $explain($t, $tool);
        $t->same(false, $report['healthy'], 'whether it is healthy');
        $t->matches('/^tracejit was off for .*TOOL_ALLOW_XDEBUG=1/', $report['verdict']);
    },
];
