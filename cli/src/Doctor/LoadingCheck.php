<?php

declare(strict_types=1);

namespace Tracejit\Cli\Doctor;

use Tracejit\Cli\Ini;
use Tracejit\Cli\Module;

/** Does PHP load the module, and only once? */
final class LoadingCheck
{
    private const BUILD = 'build and install tracejit with the phpize and php-config of this PHP';

    private readonly ?string $buildId;
    /** A module that this PHP can load, as an ini file would name it. */
    private readonly ?string $usable;

    public function __construct(
        Patient $patient,
        private readonly Info $info,
        private readonly IniFiles $ini,
        ?string $module,
    ) {
        $this->buildId = $info->value('PHP Extension Build');
        $installed = $this->resolve('tracejit');
        $fits = fn (?string $file): bool => $file !== null && Module::buildId($file) === $this->buildId;
        $usable = current(array_filter([$module, $installed, Module::findFor($patient->binary)], $fits)) ?: null;
        $this->usable = $usable !== null && realpath($usable) === realpath($installed) ? 'tracejit' : $usable;
    }

    /** What to load to see what else is in the way; null if it is loaded already, or there is none. */
    public function moduleToTry(): ?string
    {
        return $this->info->moduleVersion() === null ? $this->usable : null;
    }

    /** @return list<Finding> */
    public function findings(): array
    {
        $lines = $this->ini->tracejitLoaders();
        if ($this->info->moduleVersion() === null) {
            return $lines === [] ? [$this->nothingLoadsIt()] : array_map($this->failedToLoad(...), $lines);
        }
        $fix = 'keep one extension= line, and remove the rest';
        return count($lines) < 2 ? [] : [Finding::warning('More than one line loads tracejit.', $fix, ...$lines)];
    }

    private function nothingLoadsIt(): Finding
    {
        foreach ($this->ini->lines as $line) {
            if (preg_match('/^\W*(zend_)?extension\b[^;]*tracejit/i', $line->text) !== 1) {
                continue;
            }
            [$cause, $fix] = match (true) {
                preg_match('/^\s*[;#]/', $line->text) === 1 => ['it is commented out', $this->write('in its place')],
                !$line->loadsTracejit() => ['it is not written as PHP expects', $this->write('in its place')],
                default => [$line->ignoredBecause, 'move it above that line'],
            };
            return Finding::problem("PHP ignores the line that would load tracejit: $cause.", $fix, $line);
        }
        foreach ($this->ini->filesInFolders('/^(?!.*\.ini$).*tracejit/i') as $file) {
            return Finding::problem("PHP ignores $file, whose name does not end in .ini.", 'rename it');
        }
        return Finding::problem('No ini file loads tracejit.', $this->write($this->placeForNewLine()));
    }

    private function placeForNewLine(): string
    {
        $folder = $this->ini->folders[0] ?? null;
        if ($folder === null) {
            return 'in ' . ($this->ini->phpIni ?? "{$this->info->value('Configuration File (php.ini) Path')}/php.ini");
        }
        return "in $folder/20-tracejit.ini"
            . (is_file("$folder/../../mods-available/tracejit.ini") ? ', or run `phpenmod tracejit`' : '');
    }

    private function failedToLoad(IniLine $line): Finding
    {
        $file = $this->resolve($line->value);
        $buildId = Module::buildId($file);
        $warning = current(preg_grep('/tracejit/i', $this->info->warnings()));
        $what = match (true) {
            !file_exists($file) => "The module $file does not exist.",
            !is_readable($file) => "The module $file cannot be read by this user.",
            $buildId !== null && $buildId !== $this->buildId =>
                "The module $file is built for another PHP: it is for $buildId, and this one is $this->buildId.",
            $warning !== false => "PHP cannot load the module: $warning",
            default => null,
        };
        if ($what === null) {
            $fix = 'look for a syntax error or an unclosed quote in or above it';
            return Finding::problem('PHP does not apply the line that loads tracejit.', $fix, $line);
        }
        $isOnlyCandidate = $this->usable !== null && realpath($this->resolve($this->usable)) === realpath($file);
        return Finding::problem($what, $isOnlyCandidate ? self::BUILD : $this->write('in its place'), $line);
    }

    private function write(string $where): string
    {
        $module = $this->usable ?? 'tracejit';
        $line = preg_match('~^[\w/.-]+$~D', $module) === 1 ? "extension=$module" : Ini::line('extension', $module);
        return ($this->usable === null ? self::BUILD . ', then ' : '') . "write $line $where";
    }

    /** The file that PHP opens for the value of an extension= line. */
    private function resolve(string $value): string
    {
        if (str_contains($value, '/')) {
            return $value;
        }
        $file = rtrim((string) $this->info->value('extension_dir'), '/') . "/$value";
        return is_file($file) || str_ends_with($file, '.so') ? $file : "$file.so";
    }
}
