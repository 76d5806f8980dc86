<?php

declare(strict_types=1);

namespace Tracejit\Cli\Doctor;

/** Once loaded, is the JIT on? The module gives one reason at a time, so each is lifted in turn to reach the next. */
final class ActivityCheck
{
    /** The options by which extensions such as pcov, uopz and Xdebug stay loaded but hook nothing. */
    private const OFF_SWITCHES = ['enabled' => '0', 'enable' => '0', 'disable' => '1', 'mode' => 'off'];

    public function __construct(
        private readonly Patient $patient,
        private readonly Info $info,
        private readonly IniFiles $ini,
    ) {
    }

    /**
     * @param ?string $module one to load for the check, since the ini files do not
     * @return list<Finding>
     */
    public function findings(?string $module): array
    {
        $patient = $module === null ? $this->patient : $this->patient->with(['extension' => $module]);
        $info = $module === null ? $this->info : $patient->info();
        if ($info->moduleVersion() === null) {
            return [];
        }
        $findings = [];
        if (str_starts_with($info->disabledReason() ?? '', 'tracejit.enable')) {
            $line = $this->ini->setting('tracejit.enable');
            $findings[] = Finding::problem('tracejit.enable is off.', 'write tracejit.enable=1, or remove the line', $line);
            $patient = $patient->with(['tracejit.enable' => 1]);
            $info = $patient->info();
        }
        if (str_starts_with($info->disabledReason() ?? '', "opcache's JIT")) {
            $lines = array_map($this->ini->setting(...), ['opcache.jit', 'opcache.jit_buffer_size']);
            $findings[] = self::explained($info->disabledReason(), ...$lines);
            $patient = $patient->with(['opcache.jit' => 'disable']);
            $info = $patient->info();
        }
        $reason = $info->disabledReason() ?? ($info->isFpm() ? null : $patient->reasonForGivingUp());
        if ($reason !== null) {
            $culprits = $this->culprits($reason, $module);
            $findings[] = self::explained(self::withMildestRemedy($reason, $culprits, $patient), ...$culprits);
        }
        return $findings;
    }

    /** @param string $reason the module's, which gives the remedy after a semicolon */
    private static function explained(string $reason, ?IniLine ...$lines): Finding
    {
        [$cause, $remedy] = explode('; ', $reason, 2) + [1 => 'install what is missing, or build tracejit again'];
        return Finding::problem("tracejit stays off: $cause.", $remedy, ...$lines);
    }

    /**
     * Advises switching the extensions off rather than unloading them, if that is seen to be enough.
     *
     * @param list<IniLine> $culprits
     */
    private static function withMildestRemedy(string $reason, array $culprits, Patient $patient): string
    {
        $switches = [];
        foreach ($culprits as $line) {
            foreach ($line->loadsExtension() ? self::OFF_SWITCHES : [] as $option => $value) {
                $switches[basename($line->value, '.so') . ".$option"] = $value;
            }
        }
        $suffice = static fn (array $settings): bool
            => !str_contains($patient->with($settings)->info()->disabledReason() ?? '', 'another extension');
        if (!str_contains($reason, 'another extension') || $switches === [] || !$suffice($switches)) {
            return $reason;
        }
        // Not every extension lists its options, so those that it lacks are found by doing without them.
        foreach (array_keys($switches) as $name) {
            $others = array_diff_key($switches, [$name => true]);
            $switches = $suffice($others) ? $others : $switches;
        }
        return explode('; ', $reason)[0] . '; set ' . urldecode(http_build_query($switches, arg_separator: ' and '))
            . ', and turn that back only for the runs that need it';
    }

    /** @return list<IniLine> */
    private function culprits(string $reason, ?string $module): array
    {
        $loaders = $this->ini->tracejitLoaders();
        if (str_contains($reason, 'zend_extension=')) {
            return $loaders;
        }
        $module ??= $loaders[0]->value ?? null;
        if ($module === null || !str_contains($reason, 'another extension')) {
            return [];
        }
        // The engine does not record who hooked it, so each extension is tried alone with its own settings.
        $bare = $this->patient->withoutIniFiles()
            ->with(['extension_dir' => (string) $this->info->value('extension_dir'), 'extension' => $module]);
        $culprits = [];
        foreach ($this->ini->applied(static fn (IniLine $line): bool => $line->loadsExtension()) as $loader) {
            $prefix = basename($loader->value, '.so') . '.';
            $settings = $this->ini->applied(static fn (IniLine $line): bool => str_starts_with($line->name, $prefix));
            $alone = $bare->with([$loader->name => $loader->value] + array_column($settings, 'value', 'name'));
            if (!$loader->loadsTracejit() && str_contains($alone->info()->disabledReason() ?? '', 'another extension')) {
                $switches = preg_filter('/^/', $prefix, array_keys(self::OFF_SWITCHES));
                array_push($culprits, $loader, ...array_filter(array_map($this->ini->setting(...), $switches)));
            }
        }
        return $culprits;
    }
}
