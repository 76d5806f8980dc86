<?php

declare(strict_types=1);

namespace Tracejit\Cli;

use Tracejit\Cli\Doctor\ActivityCheck;
use Tracejit\Cli\Doctor\Finding;
use Tracejit\Cli\Doctor\IniFiles;
use Tracejit\Cli\Doctor\LoadingCheck;
use Tracejit\Cli\Doctor\Patient;
use Tracejit\Cli\Doctor\SettingsCheck;

final class DoctorCommand implements Command
{
    private const USAGE = <<<'TEXT'
        Usage: tracejit doctor [options]

          --php BINARY    the PHP to check, which may be php-fpm or php-cgi (default: the one that runs this command)
          --module FILE   the tracejit.so to suggest if none loads (default: the installed one, or build/tracejit.so)
          -c FILE         the php.ini to use, as for php
          -d NAME=VALUE   an ini setting, as for php

        Exits 1 if the JIT is not active.
        TEXT;

    public function summary(): string
    {
        return 'say whether the JIT is active for a PHP and its ini files, and what to change';
    }

    public function run(array $words): int
    {
        $options = Options::parse($words, self::USAGE, [...Script::OPTIONS, '-c']);
        $patient = self::patient($options);
        $module = Module::named($options->text('--module'));
        $info = $patient->info();
        $ini = new IniFiles($info, $options->all('-d'));
        $loading = new LoadingCheck($patient, $info, $ini, $module);
        $findings = [
            ...$loading->findings(),
            ...(new ActivityCheck($patient, $info, $ini))->findings($loading->moduleToTry()),
            ...(new SettingsCheck($patient, $info, $ini))->findings(),
        ];

        echo "PHP {$info->value('PHP Version')}, {$info->value('Server API')}: $patient->binary\n";
        echo "Ini files: {$ini->summary()}\n\n";
        foreach ($findings as $finding) {
            echo $finding->text(), "\n";
        }
        if (array_filter($findings, static fn (Finding $finding): bool => $finding->keepsJitOff) !== []) {
            echo "tracejit is not active.\n";
            return 1;
        }
        echo "tracejit {$info->moduleVersion()} is active.\n";
        if ($info->isFpm()) {
            echo "A pool's own settings are not checked; tracejit_status() in a request shows their effect.\n";
        }
        return 0;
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
