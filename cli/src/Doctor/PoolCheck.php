<?php

declare(strict_types=1);

namespace Tracejit\Cli\Doctor;

/** What do a pool's own settings change? They are tried as options on FPM's command line. */
final class PoolCheck
{
    /** @param list<Finding> $ofServer what holds before any pool's settings apply */
    public function __construct(
        private readonly Patient $patient,
        private readonly IniFiles $ini,
        private readonly array $ofServer,
    ) {
    }

    /**
     * @param list<IniLine> $lines the pool's
     * @return list<Finding> all that hold for the pool, those of the server too
     */
    public function findings(array $lines): array
    {
        $loaders = array_filter($lines, static fn (IniLine $line): bool => $line->loadsTracejit());
        $settings = array_values(array_diff_key($lines, $loaders));
        // The other obstacles are found as the server starts, and a pool cannot lift them.
        $lifted = preg_grep('/^tracejit\.(?!share$)/', array_column($settings, 'name')) ?: [];
        $holds = static fn (Finding $finding): bool
            => array_intersect(array_column($finding->lines, 'name'), $lifted) === [];
        $findings = array_values(array_filter($this->ofServer, $holds));
        if ($loaders !== []) {
            $what = 'A pool loads tracejit, which is too late: it has to be there when the server starts.';
            $findings[] = Finding::warning($what, 'remove the line, and load tracejit in php.ini', ...$loaders);
        }
        $extensions = array_filter($settings, static fn (IniLine $line): bool => $line->loadsExtension());
        if ($extensions !== []) {
            $findings[] = SharingCheck::ofPoolExtensions(...$extensions);
        }
        return $settings === [] ? $findings : [...$findings, ...$this->ofSettings($settings)];
    }

    /**
     * @param list<IniLine> $settings
     * @return list<Finding>
     */
    private function ofSettings(array $settings): array
    {
        $patient = $this->patient;
        foreach ($settings as $line) {
            $patient = $patient->with([$line->name => $line->value]);
        }
        [$info, $ini] = [$patient->info(), $this->ini->with($settings)];
        $findings = [
            ...(new ActivityCheck($patient, $info, $ini))->findings(null),
            ...(new SettingsCheck($patient, $info, $ini))->findings(),
            ...(new SharingCheck($info, $ini))->findings(),
        ];
        $citesPool = static fn (Finding $finding): bool
            => in_array(true, array_column($finding->lines, 'isOfPool'), true);
        return array_values(array_filter($findings, $citesPool));
    }
}
