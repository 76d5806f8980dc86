<?php

declare(strict_types=1);

namespace Tracejit\Cli\Doctor;

/** Do the ini files say what their author meant? */
final class SettingsCheck
{
    /** With the values that leave the JIT alone. */
    private const DEBUGGING_OPTIONS = [
        'tracejit.max_traces' => ['', '-1'],
        'tracejit.skip_traces' => ['', '0'],
        'tracejit.stress_exits' => ['', '0'],
        'tracejit.verify' => ['', '0'],
        'tracejit.count_oplines' => ['', '0'],
        'tracejit.disable_passes' => [''],
    ];

    public function __construct(
        private readonly Patient $patient,
        private readonly Info $info,
        private readonly IniFiles $ini,
    ) {
    }

    /** @return list<Finding> */
    public function findings(): array
    {
        return $this->info->moduleVersion() === null ? [...$this->unreadFiles()] : [
            ...$this->unreadFiles(),
            ...$this->badValues(),
            ...$this->ineffectiveLines(),
            ...$this->limits(),
            ...$this->cache(),
        ];
    }

    /** @return iterable<Finding> */
    private function unreadFiles(): iterable
    {
        foreach ($this->ini->wideFiles as $file) {
            yield Finding::warning("PHP cannot read $file, which has NUL bytes, as UTF-16 does.", 'save it as UTF-8');
        }
        foreach (array_diff_key($this->info->syntaxErrors(), array_flip($this->ini->wideFiles)) as $file => $error) {
            yield Finding::warning(
                "PHP stops reading $file at line $error[line]: $error[message].",
                'correct that line, or an unclosed quote above it; a value with special characters needs quotes',
                $this->ini->at("$file:$error[line]"),
            );
        }
    }

    /** @return iterable<Finding> */
    private function badValues(): iterable
    {
        foreach ($this->patient->warnings($this->info) as $warning) {
            if (preg_match('/^Invalid value (".*") for (tracejit\.\w+): it accepts (.*)/s', $warning, $match) === 1) {
                [, $value, $name, $accepted] = $match;
                $what = "$name cannot be $value, so it keeps its default.";
                yield Finding::warning($what, "give it $accepted", $this->ini->setting($name));
            }
        }
    }

    /** @return iterable<Finding> */
    private function ineffectiveLines(): iterable
    {
        $options = $this->info->options();
        foreach ($this->ini->lines as $line) {
            $text = $line->isOfPool ? $line->name : $line->text;
            if (preg_match('/^[^\w;#]*(tracejit[._][\w.-]*)/i', $text, $match) !== 1) {
                continue;
            }
            if (!in_array($line->name, $options, true)) {
                $distance = static fn (string $option): int => levenshtein(strtolower($match[1]), $option);
                $distances = array_combine($options, array_map($distance, $options));
                $nearest = array_search(min($distances), $distances, true);
                $fix = "if it means $nearest, write $nearest=VALUE";
                yield Finding::warning("This line sets none of tracejit's options.", $fix, $line);
            } elseif ($line->ignoredBecause !== null) {
                $what = "This line does not apply to every script: $line->ignoredBecause.";
                yield Finding::warning($what, 'if it should, move it above that line', $line);
            }
        }
    }

    /** @return iterable<Finding> */
    private function limits(): iterable
    {
        if (preg_match('/(^|,)\s*\*+\s*(,|$)/', (string) $this->info->value('tracejit.exclude')) === 1) {
            $line = $this->ini->setting('tracejit.exclude');
            yield Finding::problem('tracejit.exclude excludes all code.', 'remove the pattern *', $line);
        }
        foreach (self::DEBUGGING_OPTIONS as $name => $harmless) {
            [$value, $line] = [(string) $this->info->value($name), $this->ini->setting($name)];
            if ($name === 'tracejit.max_traces' && $value === '0') {
                yield Finding::problem("$name=0 lets nothing compile.", 'remove the line', $line);
            } elseif (!in_array(strtolower($value), [...$harmless, 'off', 'no', 'false', 'none'], true)) {
                yield Finding::warning("$name is for debugging, and costs speed.", 'remove the line', $line);
            }
        }
    }

    /** @return iterable<Finding> */
    private function cache(): iterable
    {
        // The cause may hold a path, and the remedy does not.
        if (preg_match('/^(.*); (.*?)$/s', (string) $this->info->value('cache_problem'), $problem) === 1) {
            $line = $this->ini->setting('tracejit.cache_dir');
            yield Finding::warning("The cache of profiles is not in order: $problem[1].", $problem[2], $line);
        }
    }
}
