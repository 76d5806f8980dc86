<?php

declare(strict_types=1);

use Tracejit\Cli\Ini;
use Tracejit\Cli\Outcome;
use Tracejit\Tests\Context;
use Tracejit\Tests\Features\EngineHook;

require_once __DIR__ . '/support/EngineHook.php';

$program = '<?php for ($i = $sum = 0; $i < 1000; $i++) $sum += $i;
    echo $sum, " ", tracejit_status()["regions_entered"], " ", tracejit_status()["disabled_reason"];';

$displayErrors = ['display_errors' => 1, 'display_startup_errors' => 1];

/** The script ran in the interpreter, and the status and the log give the same reason. */
$assertOff = static function (Context $t, Outcome $outcome, string $pattern): void {
    $reason = $t->matches('/\A499500 0 (.+)\z/', $outcome->stdout)[1];
    $t->matches($pattern, $reason);
    $t->same("tracejit is off: $reason\n", $outcome->stderr, 'the log');
    $t->same(0, $outcome->status, 'the exit status');
};

$tests = [];

$hooks = [
    'a replaced executor' => ['EXECUTOR', '/executor; unload/'],
    'an executor that is replaced in RINIT' => ['LATE_EXECUTOR', '/^for this request, .*executor; unload/'],
    'a replaced executor of internal functions' => ['INTERNAL_EXECUTOR', '/executor; unload/'],
    'a user opcode handler' => ['OPCODE_HANDLER', '/opcode handlers; unload/'],
];
foreach ($hooks as $name => [$macro, $pattern]) {
    $tests["stays off beside $name"] = function (Context $t) use (
        $program, $displayErrors, $assertOff, $macro, $pattern,
    ): void {
        $assertOff($t, $t->run($program, ['extension' => EngineHook::build($t, $macro)] + $displayErrors), $pattern);
    };
}

foreach (['tracing', 'off'] as $mode) {
    $tests["stays off beside opcache.jit=$mode with a buffer"] = function (Context $t) use (
        $program, $displayErrors, $assertOff, $mode,
    ): void {
        $ini = ['opcache.jit' => $mode, 'opcache.jit_buffer_size' => '16M'] + $displayErrors;
        $assertOff($t, $t->run($program, $ini, opcache: true), '/set opcache\.jit=disable/');
    };
}

$opcacheJit = ['opcache.jit' => 'tracing', 'opcache.jit_buffer_size' => '16M'];

return $tests + [
    "runs when opcache's JIT cannot" => function (Context $t) use ($program, $opcacheJit): void {
        $changes = [['opcache.jit' => 'disable'], ['opcache.jit_buffer_size' => 0], ['opcache.enable_cli' => 0]];
        foreach ($changes as $change) {
            $run = $t->run($program, $change + $opcacheJit + Context::EAGER, opcache: true);
            $t->true($run->ranCompiledCode(), 'compiled code ran with ' . json_encode($change));
            $t->same('', $run->stderr, 'the log');
        }
    },

    'says nothing until it is wanted, and then once' => function (Context $t) use ($opcacheJit): void {
        $ini = ['tracejit.enable' => 0] + $opcacheJit;
        $t->same('', $t->run('', $ini, opcache: true)->stderr, 'the log');
        $run = $t->run('foreach ([1, 0, 1] as $on) ini_set("tracejit.enable", $on);
            var_export(tracejit_status()["enabled"]);', $ini, opcache: true);
        $t->same('false', $run->stdout);
        $t->same(1, substr_count($run->stderr, 'tracejit is off'), 'the number of messages');
    },

    'a server logs once, to error_log' => function (Context $t) use ($opcacheJit, $displayErrors): void {
        $cgi = $t->target->cgi() ?? $t->skip('php-cgi is not installed');
        $log = "{$t->folder()}/errors.log";
        $arguments = ['-q', '-T', '3', $t->write('app.php', '<?php echo "reply";')];
        $run = $cgi->jit($arguments, true, ['error_log' => $log] + $opcacheJit + $displayErrors);
        $t->lacks('tracejit', $run->stdout . $run->stderr);
        $t->same(3, substr_count($run->stdout, 'reply'), 'the number of replies');
        $t->same(1, substr_count(file_get_contents($log), 'tracejit is off'), 'the number of messages');
    },

    'zend_extension= is told what to write' => function (Context $t) use ($program, $displayErrors, $assertOff): void {
        $ini = Ini::arguments(['zend_extension' => $t->module] + $displayErrors);
        $assertOff($t, $t->exec([$t->php, '-n', ...$ini, $t->write('app.php', $program)]), '/write extension=/');
    },

    'dl() is told what to write' => function (Context $t) use ($program, $displayErrors, $assertOff): void {
        $loader = $t->write('load.php', '<?php dl($argv[1]); require $argv[2];');
        $ini = Ini::arguments(['extension_dir' => dirname($t->module)] + $displayErrors);
        $outcome = $t->exec([$t->php, '-n', ...$ini, $loader, basename($t->module), $t->write('app.php', $program)]);
        $assertOff($t, $outcome, '/dl\(\).*write extension=/');
    },
];
