<?php

declare(strict_types=1);

use Tracejit\Cli\Outcome;
use Tracejit\Soak\Server;
use Tracejit\Tests\Context;
use Tracejit\Tests\Features\EngineHook;

require_once __DIR__ . '/support/EngineHook.php';
require_once __DIR__ . '/../soak/autoload.php';

/** Runs doctor on a php.ini and the folder conf.d. In the file, {module} is the module's path and {opcache} loads that. */
$doctor = static function (Context $t, string $ini, string ...$words): Outcome {
    $opcache = $t->target->php->has('zend opcache') ? '' : 'zend_extension=opcache';
    // Doctor knows the lines that load tracejit by the file's name.
    $module = "{$t->folder()}/tracejit.so";
    if (!is_link($module)) {
        symlink($t->module, $module);
    }
    $path = $t->write('php.ini', strtr($ini, ['{module}' => $module, '{opcache}' => $opcache]));
    $outcome = $t->exec(
        [$t->php, '-n', "$t->root/cli/tracejit", 'doctor', '--module', $t->module, ...$words],
        ['PHPRC' => $path, 'PHP_INI_SCAN_DIR' => "{$t->folder()}/conf.d"],
    );
    return new Outcome(str_replace("{$t->folder()}/", '', $outcome->stdout), $outcome->stderr, $outcome->status);
};

/** The report holds these texts, in this order. */
$expect = static function (Context $t, Outcome $outcome, bool $active, string ...$texts): void {
    $t->same('', $outcome->stderr, 'standard error');
    $quoted = array_map(static fn (string $text): string => preg_quote($text, '/'), $texts);
    $t->matches('/' . implode('.*', [...$quoted, $active ? '\d is active' : 'is not active']) . '/s', $outcome->stdout);
    $t->same($active ? 0 : 1, $outcome->status, 'the exit status');
};

const LOAD = "extension={module}\n";
const OPCACHE_JIT = "{opcache}\nopcache.enable_cli=1\nopcache.jit=tracing\nopcache.jit_buffer_size=16M\n";

// A php.ini, whether the JIT is active with it, and what the report says.
$cases = [
    'no line loads it' => ['', false, 'No ini file loads', 'write extension=', 'conf.d/20-tracejit.ini'],
    'a missing module' => ["\nextension=/absent/tracejit.so", false, '/absent/tracejit.so does not exist', 'php.ini:2:'],
    'a wrong extension_dir' => ["extension_dir=/absent\nextension=tracejit", false, '/absent/tracejit.so does not', ':2:'],
    'a commented-out line' => ["\n; " . LOAD, false, 'commented out', 'php.ini:2:'],
    'a comment with #' => ['extension={module} # JIT', false, 'does not exist', 'php.ini:1:', 'takes the # as part'],
    'a no-break space' => ["\u{A0}" . LOAD, false, 'not written as PHP expects', 'php.ini:1: \xC2\xA0extension'],
    'typographic quotes' => ['extension=“{module}”', false, 'does not exist', 'php.ini:1: extension=\xE2\x80\x9C'],
    'a syntax error above the line' => ["a=b(c\n" . LOAD, false, 'after the syntax error', 'stops reading', ':1: a=b(c'],
    'a cache folder that others can write to' => [LOAD . 'tracejit.cache_dir=/tmp', true, 'others can write', 'php.ini:2:', 'chmod'],
    'a section for one path' => ["[PATH=/srv]\n" . LOAD, false, 'after [PATH=/srv] in line 1', 'php.ini:2:'],
    'a section for one host' => ["[HOST=a]\n[PHP]\n" . LOAD . 'tracejit.enable=0', true, 'not apply to every', ':4:'],
    'UTF-16' => ["\xFF\xFE" . chunk_split('extension=tracejit', 1, "\0"), false, 'php.ini, which', 'save it as UTF-8'],
    'zend_extension=' => ['zend_extension={module}', false, 'php.ini:1: zend_extension=', 'Fix: write extension='],
    'tracejit.enable=0' => [LOAD . "tracejit.enable=1\ntracejit.enable = Off ; why", false, 'is off', 'php.ini:3:'],
    "opcache's JIT" => [LOAD . OPCACHE_JIT, false, 'php.ini:4: opcache.jit=', 'php.ini:5:', 'Fix: set opcache.jit=disable'],
    'three problems at once' => [OPCACHE_JIT . 'tracejit.enable=0', false, 'No ini file', 'enable is off', "opcache's JIT"],
    'max_traces=0' => [LOAD . 'tracejit.max_traces=0', false, 'lets nothing compile', 'php.ini:2:'],
    'excluding everything' => [LOAD . 'tracejit.exclude="a, *"', false, 'excludes all code', 'php.ini:2:'],
    'loading it twice' => [LOAD . LOAD, true, 'More than one line', 'php.ini:1:', 'php.ini:2:'],
    'a bad value' => [LOAD . 'tracejit.buffer_size=64 MB', true, 'cannot be "64 MB"', 'php.ini:2:', '64K to 1G'],
    'a bad name for the stats file' => [LOAD . 'tracejit.stats_file=%q', true, 'cannot be "%q"', 'php.ini:2:'],
    'a misspelt option' => [LOAD . 'TraceJIT.enabled=0', true, 'php.ini:2:', 'if it means tracejit.enable,'],
    'a debugging option' => [LOAD . 'tracejit.stress_exits=7', true, 'is for debugging', 'php.ini:2:'],
    'a byte order mark and CRLF' => ["\u{FEFF}extension = \"{module}\"\r\n\r\nextension={module}\r\n", true, ':1:', ':3:'],
    'CR as the line ending' => ["extension={module}\r\rtracejit.enable=no\r", false, 'php.ini:3: tracejit.enable=no'],
];
$tests = [];
foreach ($cases as $name => $case) {
    $tests["reports $name"] = static fn (Context $t) => $expect($t, $doctor($t, $case[0]), ...array_slice($case, 1));
}

return $tests + [
    'finds nothing in a sound set-up, and leaves its files alone' => function (Context $t) use ($doctor, $expect): void {
        $outcome = $doctor($t, LOAD . "tracejit.stats_file=stats.json\nerror_log=errors.log\nopen_basedir=/srv\n"
            . "auto_prepend_file=absent.php\ntracejit.hot_loop=50\ntracejit.verify=Off\n;tracejit.enable=0");
        $expect($t, $outcome, true);
        $t->lacks('Fix:', $outcome->stdout);
        $t->same(['.', '..', 'php.ini', 'tracejit.so'], scandir($t->folder()), 'the list of files');
    },

    'its advice for loading the module works' => function (Context $t) use ($doctor, $expect): void {
        [, $line, $file] = $t->matches('/Fix: write (.*) in (\S+)$/m', $doctor($t, '')->stdout);
        $t->write($file, $line);
        $expect($t, $doctor($t, ''), true);
    },

    'blames the setting that PHP reads last' => function (Context $t) use ($doctor, $expect): void {
        $t->write('conf.d/10-on.ini', 'tracejit.enable=1');
        $t->write('conf.d/90 off.ini', "\ntracejit.enable=0");
        $t->write('conf.d/99-old.ini.bak', 'tracejit.enable=0');
        $expect($t, $doctor($t, LOAD . 'tracejit.enable=0'), false, 'conf.d/90 off.ini:2:');
        $expect($t, $doctor($t, LOAD, '-d', 'tracejit.enable=off'), false, '-d: tracejit.enable=off');
        $expect($t, $doctor($t, LOAD, '-d', 'tracejit.enable=on'), true);
    },

    'reports a file whose name PHP skips' => function (Context $t) use ($doctor, $expect): void {
        $t->write('conf.d/tracejit.ini.txt', "extension=$t->module");
        $expect($t, $doctor($t, ''), false, 'conf.d/tracejit.ini.txt, whose name');
    },

    'reports a module for another PHP, and a file that is none' => function (Context $t) use ($doctor, $expect): void {
        if ($t->sanitized) {
            $t->skip('the sanitizer refuses two copies of a module in one process');
        }
        $other = $t->write('other/tracejit.so', preg_replace('/API20\d{6},/', 'API20200930,', file_get_contents($t->module)));
        $expect($t, $doctor($t, "extension=$other"), false, 'built for another PHP: it is for API20200930,', 'php.ini:1:');
        $junk = $t->write('junk/tracejit.so', str_repeat('junk', 100));
        $expect($t, $doctor($t, "extension=$junk"), false, 'invalid ELF header', 'php.ini:1:');
    },

    'names the extension that hooks the engine' => function (Context $t) use ($doctor, $expect): void {
        $hook = EngineHook::build($t, 'EXECUTOR');
        $outcome = $doctor($t, LOAD . "{opcache}\nextension=$hook");
        $expect($t, $outcome, false, "executor.\n  php.ini:3: extension=engine_hook.so\n  Fix: unload");
    },

    'advises switching an extension off where that is enough' => function (Context $t) use ($doctor, $expect): void {
        $ini = LOAD . 'extension=' . EngineHook::build($t, 'SWITCHED_EXECUTOR') . "\nengine_hook.enabled=1\n";
        $outcome = $doctor($t, $ini);
        $expect($t, $outcome, false, 'php.ini:3: engine_hook.enabled=1', 'Fix: set engine_hook.enabled=0, and');
        $expect($t, $doctor($t, $ini . $t->matches('/Fix: set (\S+),/', $outcome->stdout)[1]), true);
    },

    "reads FPM's pools" => function (Context $t) use ($doctor, $expect): void {
        $fpm = Server::findFpm($t->php) ?? $t->skip('this PHP has no FPM');
        $main = $t->write('fpm.conf', "[global]\ninclude={$t->folder()}/pools/*.conf");
        $check = static fn (string $ini): Outcome
            => $doctor($t, LOAD . "{opcache}\nopcache.jit_buffer_size=0\n$ini", '--php', $fpm, '-y', $main);

        $t->write('pools/a.conf', "[shop]\nphp_admin_flag[tracejit.enable] = off\nphp_flag[tracejit.enable] = on");
        $expect($t, $check(''), false, 'Pools: shop,', 'pools/a.conf:2: php_admin_flag[tracejit.enable] = off');

        $t->write('pools/b.conf', "[blog]\nphp_value[tracejit.enable] = 1\nphp_admin_value[tracejit.share] = 1");
        $outcome = $check("tracejit.enable=0\n");
        $expect($t, $outcome, true);
        $t->contains('is active in blog, but not in shop.', $outcome->stdout);
        $t->lacks('compiles for itself', $outcome->stdout);
        $expect($t, $check('tracejit.share=0'), true, 'compiles for itself', 'php.ini:4: tracejit.share=0');

        $t->write('pools/a.conf', "[shop]\nphp_admin_value[tracejit.share] = 0\nphp_admin_value[extension] = absent");
        $expect($t, $check(''), true, 'an extension of its own', 'a.conf:3:', 'tracejit.share is off', 'a.conf:2:');
    },

    'says why the workers of a server cannot share code' => function (Context $t) use ($doctor, $expect): void {
        $cgi = $t->target->cgi()?->php->binary() ?? $t->skip('php-cgi is not installed');
        $ini = LOAD . "{opcache}\nopcache.jit_buffer_size=0\n";
        chmod($t->write('limited', "#!/bin/sh\nulimit -f 9999999\nexec '$cgi' \"\$@\""), 0755);
        $outcome = $doctor($t, $ini, '--php', './limited');
        $expect($t, $outcome, true, 'compiles for itself', 'the size of files is limited');
        $outcome = $doctor($t, "{$ini}opcache.file_cache={$t->folder()}\nopcache.file_cache_only=1", '--php', $cgi);
        $expect($t, $outcome, true, "Without opcache's shared memory", 'php.ini:5:');
    },

    'reports that memory cannot be made executable' => function (Context $t) use ($doctor, $expect): void {
        $hook = EngineHook::build($t, 'NO_EXECUTABLE_MEMORY');
        $expect($t, $doctor($t, "pcre.jit=0\nextension=$hook\n" . LOAD), false, 'made executable', 'MemoryDenyWriteExecute');
    },

    'checks php-cgi and php-fpm' => function (Context $t) use ($doctor, $expect): void {
        $servers = array_filter([$t->target->cgi()?->php->binary(), Server::findFpm($t->php)]);
        foreach ($servers ?: $t->skip('this PHP has no server') as $server) {
            $expect($t, $doctor($t, LOAD . 'opcache.enable=0', '--php', $server), true, 'FastCGI', 'Without opcache');
            $outcome = $doctor($t, LOAD . OPCACHE_JIT . 'tracejit.hot_func=<5', '--php', $server);
            $expect($t, $outcome, false, 'php.ini:4: opcache.jit=', 'cannot be "<5"', 'php.ini:6:');
        }
    },

    '-c chooses the php.ini, and bad input is named' => function (Context $t) use ($doctor, $expect): void {
        $expect($t, $doctor($t, '', '-c', $t->write('other.ini', "extension=$t->module")), true, 'other.ini');
        $cases = [
            'cannot read the file absent.ini' => ['-c', 'absent.ini'],
            'cannot find the program no-such-php' => ['--php', 'no-such-php'],
            'does not start as PHP' => ['--php', 'true'],
            '-y is for FPM' => ['-y', 'other.ini'],
            "takes no script, but got 'app.php'" => ['app.php'],
        ];
        foreach ($cases as $message => $words) {
            $outcome = $doctor($t, '', ...$words);
            $t->contains($message, $outcome->stderr);
            $t->same(2, $outcome->status, 'the exit status');
        }
    },
];
