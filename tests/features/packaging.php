<?php

declare(strict_types=1);

// The parts of packaging that need no build; tests/packaging has the rest.

use Tracejit\Cli\Outcome;
use Tracejit\Tests\Context;

/** Asks packaging/check-php about a made-up PHP and machine. */
$checkPhp = static function (Context $t, string $version, string $header = '', string $machine = 'x86_64'): Outcome {
    $t->write('main/php_config.h', $header);
    chmod($t->write('php-config', "#!/bin/sh\n[ \$1 = --version ] && echo $version || echo '{$t->folder()}'"), 0755);
    chmod($t->write('uname', "#!/bin/sh\necho Linux $machine"), 0755);
    return $t->exec(["$t->root/packaging/check-php", './php-config'], ['PATH' => "{$t->folder()}:" . getenv('PATH')]);
};

return [
    'the module and the command give the version of version.txt' => function (Context $t): void {
        $version = $t->matches('/\A(\d+\.\d+\.\d+)\n\z/', file_get_contents("$t->root/version.txt"))[1];
        $t->same($version, $t->run('echo phpversion("tracejit");')->stdout);
        $t->contains("version => $version\n", $t->exec([...$t->target->php->tracejit(null), '--ri', 'tracejit'])->stdout);
        $t->same("tracejit $version\n", $t->exec([$t->php, '-n', "$t->root/cli/tracejit", '--version'])->stdout);
    },

    "the stub declares the module's functions" => function (Context $t): void {
        $describe = 'foreach ($names as $name) {
            $function = new ReflectionFunction($name);
            echo $name, "(", implode(", ", $function->getParameters()), "): ", $function->getReturnType(), "\n";
        }';
        $real = $t->run('$names = get_extension_funcs("tracejit");' . $describe)->stdout;
        $t->contains('tracejit_status(): array', $real);
        $load = 'require $argv[1]; $names = get_defined_functions()["user"];';
        $t->same($real, $t->interpret($load . $describe, args: ["$t->root/stubs/tracejit.php"])->stdout, 'the stub');
    },

    "the stub gives the status's shape" => function (Context $t): void {
        preg_match_all('/^ \* {5}(\w+)(\??): (.*),$/m', file_get_contents("$t->root/stubs/tracejit.php"), $rows, PREG_SET_ORDER);
        preg_match_all('/^ \* {9}(\w+): (.*),$/m', file_get_contents("$t->root/stubs/tracejit.php"), $poolRows);
        $poolShape = array_combine($poolRows[1], $poolRows[2]);
        $declared = array_column($rows, 3, 1);
        $required = array_column(array_filter($rows, static fn (array $row): bool => $row[2] === ''), 3, 1);
        $types = static fn (array $values): string => implode('|', array_unique(array_map(get_debug_type(...), $values)));
        $typeOf = static fn (mixed $value, string $claimed): string => match (true) {
            $value === [] && str_ends_with($claimed, '>') => $claimed,
            is_array($value) && array_is_list($value) => "list<{$types($value)}>",
            is_array($value) => "array<{$types(array_keys($value))}, {$types($value)}>",
            $claimed === '?string' && ($value === null || is_string($value)) => $claimed,
            default => get_debug_type($value),
        };
        $source = 'for ($i = 0; $i < 9; $i++) compact("i"); echo serialize(tracejit_status());';
        foreach ([[$required, ['tracejit.enable' => 0, 'tracejit.profile' => 'off']], [$declared, ['tracejit.count_oplines' => 1]]] as [$shape, $ini]) {
            $actual = [];
            $status = unserialize($t->run($source, $ini + Context::EAGER)->stdout);
            $pool = $status['pool'];
            foreach (array_diff_key($status, ['pool' => true]) as $key => $value) {
                $actual[$key] = $typeOf($value, $shape[$key] ?? '');
            }
            $t->same($poolShape, array_combine(array_keys($pool), array_map($typeOf, $pool, $poolShape)), "the pool's");
            ksort($shape);
            ksort($actual);
            $t->same($shape, $actual, 'the shape');
        }
    },

    'an unsupported PHP is refused with the reason' => function (Context $t) use ($checkPhp): void {
        $cases = [
            'supports PHP 8.2 to 8.5, but ./php-config is 8.1.31' => ['8.1.31'],
            'supports PHP 8.2 to 8.5, but ./php-config is 8.6.0' => ['8.6.0'],
            'needs PHP 8.2.4 or later, but ./php-config is 8.2.3.' => ['8.2.3'],
            'needs PHP 8.2.4 or later, but ./php-config is 8.2.0RC1' => ['8.2.0RC1'],
            'is a 32-bit build' => ['8.5.0', '#define SIZEOF_SIZE_T 4'],
            'needs x86-64 Linux, not Linux aarch64' => ['8.2.30', '', 'aarch64'],
        ];
        foreach ($cases as $message => $php) {
            $outcome = $checkPhp($t, ...$php);
            $t->contains($message, $outcome->stderr);
            $t->same(1, $outcome->status, 'the exit status');
        }
        $t->contains('Cannot run absent', $t->exec(["$t->root/packaging/check-php", 'absent'])->stderr);
    },

    'composer.json offers PIE the versions that the build accepts' => function (Context $t) use ($checkPhp): void {
        $package = json_decode(file_get_contents("$t->root/composer.json"), true, flags: JSON_THROW_ON_ERROR);
        $t->same(['php-ext', 'tracejit'], [$package['type'], $package['php-ext']['extension-name']]);
        $isAccepted = static fn (string $version): bool => $checkPhp($t, $version)->status === 0;
        $least = [];
        foreach (['7.4', '8.1', '8.2', '8.3', '8.4', '8.5', '8.6'] as $series) {
            $releases = array_map(static fn (int $patch): string => "$series.$patch", range(0, 10));
            array_push($least, ...array_slice(array_filter($releases, $isAccepted), 0, 1));
        }
        $t->same('~' . implode(' || ~', $least), $package['require']['php'], 'the constraint');
        foreach ($least as $release) {
            $t->contains("| $release |", file_get_contents("$t->root/docs/installing.md"));
        }
    },

    'the installed command finds its module and its PHP' => function (Context $t): void {
        $stage = "{$t->folder()}/a stage";
        $t->write('a stage/opt/modules/tracejit.so', file_get_contents($t->module));
        $t->write('a stage/usr/share/tracejit/cli/src/Obsolete.php', '');
        $install = ["$t->root/packaging/install-command", '/usr', $t->php, '/opt/modules/tracejit.so'];
        $t->same('', $t->exec($install, ['DESTDIR' => $stage])->stderr, 'standard error');
        $t->true(!is_file("$stage/usr/share/tracejit/cli/src/Obsolete.php"), "an older version's files are gone");
        rename($stage, "{$t->folder()}/moved");
        symlink('moved/usr/bin/tracejit', "{$t->folder()}/link");
        $app = $t->write('app.php', '<?php echo PHP_VERSION, " ", tracejit_status()["enabled"];');
        foreach (['', 'extension=moved/opt/modules/tracejit.so'] as $ini) {
            $env = ['PHPRC' => $t->write('php.ini', "$ini\ndisable_functions=proc_open"), 'PHP_INI_SCAN_DIR' => ''];
            $outcome = $t->exec(["{$t->folder()}/link", 'run', $app], $env + ['XDG_CACHE_HOME' => $t->folder()]);
            $t->same("{$t->target->php->version()} 1", $outcome->stdout . $outcome->stderr);
        }
    },
];
