<?php

declare(strict_types=1);

namespace Tracejit\Cli;

use Tracejit\Cli\Doctor\ActivityCheck;
use Tracejit\Cli\Doctor\Finding;
use Tracejit\Cli\Doctor\Info;
use Tracejit\Cli\Doctor\IniFiles;
use Tracejit\Cli\Doctor\LoadingCheck;
use Tracejit\Cli\Doctor\Patient;
use Tracejit\Cli\Doctor\PoolCheck;
use Tracejit\Cli\Doctor\Pools;
use Tracejit\Cli\Doctor\SettingsCheck;
use Tracejit\Cli\Doctor\SharingCheck;

final class DoctorCommand implements Command
{
    private const USAGE = <<<'TEXT'
        Usage: tracejit doctor [options]

          --php BINARY    the PHP to check, which may be php-fpm or php-cgi (default: the one that runs this command)
          --module FILE   the tracejit.so to suggest if none loads (default: the installed one, or build/tracejit.so)
          -c FILE         the php.ini to use, as for php
          -y FILE         FPM's configuration, as for php-fpm (default: php-fpm.conf in its usual places)
          -d NAME=VALUE   an ini setting, as for php

        Exits 1 if the JIT is not active, which for FPM means in no pool.
        TEXT;

    public function summary(): string
    {
        return 'say whether the JIT is active for a PHP and its ini files, and what to change';
    }

    public function run(array $words): int
    {
        $options = Options::parse($words, self::USAGE, [...Script::OPTIONS, '-c', '-y']);
        $patient = self::patient($options);
        $module = Module::named($options->text('--module'));
        $info = $patient->info();
        $ini = new IniFiles($info, $options->all('-d'));
        $loading = new LoadingCheck($patient, $info, $ini, $module);
        $findings = [
            ...$loading->findings(),
            ...(new ActivityCheck($patient, $info, $ini))->findings($loading->moduleToTry()),
            ...(new SettingsCheck($patient, $info, $ini))->findings(),
            ...(new SharingCheck($info, $ini))->findings(),
        ];

        $pools = self::pools($options, $info, $patient);
        $byPool = array_map((new PoolCheck($patient, $ini, $findings))->findings(...), $pools->settings ?? []);

        echo "PHP {$info->value('PHP Version')}, {$info->value('Server API')}: $patient->binary\n";
        echo "Ini files: {$ini->summary()}\n", $info->isFpm() ? self::describe($pools) : '', "\n";
        $all = $byPool === [] ? $findings : array_merge(...array_values($byPool));
        echo implode(array_unique(array_map(static fn (Finding $finding): string => "{$finding->text()}\n", $all)));
        $inactive = array_filter($byPool, Finding::anyKeepsJitOff(...));
        if ($byPool === [] ? Finding::anyKeepsJitOff($findings) : $inactive === $byPool) {
            echo "tracejit is not active.\n";
            return 1;
        }
        echo "tracejit {$info->moduleVersion()} is active", $inactive === [] ? ".\n" : sprintf(
            " in %s, but not in %s.\n",
            implode(', ', array_keys(array_diff_key($byPool, $inactive))),
            implode(', ', array_keys($inactive)),
        );
        return 0;
    }

    private static function pools(Options $options, Info $info, Patient $patient): ?Pools
    {
        $file = $options->text('-y');
        if ($file !== null && !$info->isFpm()) {
            throw new Failure("-y is for FPM, which $patient->binary is not; name php-fpm with --php");
        }
        if ($file !== null && !(is_file($file) && is_readable($file))) {
            throw new Failure("cannot read the file $file");
        }
        $file ??= $info->isFpm() ? Pools::usualFile($info, $patient->binary) : null;
        return $file === null ? null : new Pools($file, $patient->binary);
    }

    private static function describe(?Pools $pools): string
    {
        if ($pools === null) {
            return "Pools: not checked, since php-fpm.conf is in none of its usual places; name it with -y\n";
        }
        return 'Pools: ' . (implode(', ', array_keys($pools->settings)) ?: 'none') . ", from $pools->file"
            . ($pools->unreadable === [] ? '' : '; this user cannot read ' . implode(', ', $pools->unreadable)) . "\n";
    }

    private static function patient(Options $options): Patient
    {
        foreach ($options->operands as $operand) {
            throw new Failure("doctor takes no script, but got '$operand'; --help lists the options");
        }
        $phpIni = $options->text('-c');
        // PHP itself would go on without a word.
        if ($phpIni !== null && !is_readable($phpIni)) {
            throw new Failure("cannot read the file $phpIni");
        }
        return new Patient(
            Process::locate($options->text('--php') ?? PHP_BINARY),
            [...$phpIni === null ? [] : ['-c', $phpIni], ...Ini::verbatim($options->all('-d'))],
        );
    }
}
