<?php

declare(strict_types=1);

use Tracejit\Tests\Context;

$hotLoop = 'for ($i = $sum = 0; $i < 5000; $i++) $sum += $i;';
$counters = ['traces_compiled', 'regions_entered', 'exits_taken', 'code_bytes', 'internal_errors', 'invalidations'];

return [
    'tracejit_status() counts a hot loop' => function (Context $t) use ($hotLoop, $counters): void {
        $status = unserialize($t->run("$hotLoop echo serialize(tracejit_status());", Context::EAGER)->stdout);
        $t->same([true, null], [$status['enabled'], $status['disabled_reason']]);
        foreach ($counters as $counter) {
            $t->same('int', get_debug_type($status[$counter] ?? null), "the type of $counter");
        }
        $t->true(min($status['traces_compiled'], $status['regions_entered'], $status['code_bytes']) > 0, 'code ran');
        $t->true(is_float($status['compile_seconds']), 'compile_seconds is a float');
        $t->true($status['passes'] !== [] && array_is_list($status['passes']), 'passes is a list');
    },

    'tracejit.enable=0 is the reason, and nothing is compiled' => function (Context $t) use ($hotLoop): void {
        $run = $t->run($hotLoop, ['tracejit.enable' => 0] + Context::EAGER);
        $t->same([false, 0], [$run->stats['enabled'], $run->stats['traces_compiled']]);
        $t->contains('tracejit.enable', $run->stats['disabled_reason']);
        $t->same('', $run->stderr, 'the log');
    },

    'tracejit_status() takes no arguments' => function (Context $t): void {
        $t->contains('expects exactly 0 arguments', $t->run('tracejit_status(1);')->stdout);
    },

    'php --ri shows the status and the options' => function (Context $t) use ($counters): void {
        $outcome = $t->exec([...$t->target->php->tracejit(false), '--ri', 'tracejit']);
        foreach (['enabled => yes', 'tracejit.buffer_size => 64M', ...$counters] as $text) {
            $t->contains($text, $outcome->stdout);
        }
    },

    'the stats file has the same members, and groups are objects' => function (Context $t): void {
        $path = "{$t->folder()}/stats.json";
        $run = $t->run('echo json_encode(array_keys(tracejit_status()));', ['tracejit.stats_file' => $path]);
        $t->same(json_decode($run->stdout), array_keys($run->stats));
        $members = get_object_vars(json_decode(file_get_contents($path)));
        $t->same(['passes'], array_keys(array_filter($members, 'is_array')), 'the lists');
    },

    'the stats file is written after exit and after a fatal error' => function (Context $t) use ($hotLoop): void {
        foreach (['exit(3);', 'ini_set("memory_limit", "4M"); str_repeat("x", $sum * 10);'] as $ending) {
            $t->true($t->run("$hotLoop $ending", Context::EAGER)->ranCompiledCode(), "statistics after $ending");
        }
    },

    "the stats file's name has %p and %%, and ignores chdir" => function (Context $t): void {
        $run = $t->run('mkdir("inner"); chdir("inner"); echo getmypid();', ['tracejit.stats_file' => '%p-100%%.json']);
        $t->true(is_file("{$t->folder()}/$run->stdout-100%.json"), 'the file is in the first working folder');
    },

    'a symbolic link is not followed' => function (Context $t): void {
        $victim = $t->write('victim', '{}');
        symlink($victim, "{$t->folder()}/link");
        $run = $t->run('', ['tracejit.stats_file' => "{$t->folder()}/link"]);
        $t->contains('symbolic link', $run->stderr);
        $t->same('{}', file_get_contents($victim), "the link's target");
    },

    'a stats file that cannot be written is logged with the cause' => function (Context $t): void {
        $run = $t->run('echo "ran";', ['tracejit.stats_file' => "{$t->folder()}/absent/stats.json"]);
        $t->matches('~tracejit\.stats_file .*/absent/stats\.json: No such file or directory~', $run->stderr);
        $t->same(['ran', 0], [$run->stdout, $run->status]);
    },
];
