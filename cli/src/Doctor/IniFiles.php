<?php

declare(strict_types=1);

namespace Tracejit\Cli\Doctor;

/** The ini files of a PHP, line by line. PHP knows the values, but not where they came from. */
final class IniFiles
{
    public readonly ?string $phpIni;
    /** @var list<string> those that are scanned for further files */
    public readonly array $folders;
    /** @var list<IniLine> in the order in which PHP reads them */
    public array $lines;
    /** @var list<string> files with NUL bytes, at which PHP stops */
    public readonly array $wideFiles;

    /** @var list<string> */
    private readonly array $scanned;

    /** @param list<string> $definitions the -d options */
    public function __construct(private readonly Info $info, array $definitions)
    {
        $this->phpIni = $info->paths('Loaded Configuration File')[0] ?? null;
        // Not PHP's list of the files, which leaves out those that it read only up to a syntax error.
        $this->folders = array_values(array_unique(array_map(static fn (string $path): string => rtrim($path, '/'), [
            ...array_map(dirname(...), $info->paths('Additional .ini files parsed')),
            ...array_filter(explode(':', $info->paths('Scan this dir for additional .ini files')[0] ?? '')),
        ])));
        $this->scanned = $this->filesInFolders('/\.ini$/D');

        $lines = $wideFiles = [];
        foreach (array_filter([$this->phpIni, ...$this->scanned]) as $file) {
            $contents = (string) @file_get_contents($file);
            if (str_contains($contents, "\0")) {
                $wideFiles[] = $file;
            } else {
                array_push($lines, ...$this->split($file, $contents));
            }
        }
        $options = array_map(static fn (string $text): IniLine => new IniLine('-d', $text), $definitions);
        [$this->lines, $this->wideFiles] = [[...$lines, ...$options], $wideFiles];
    }

    /** @param list<IniLine> $lines these come after all the files */
    public function with(array $lines): self
    {
        $files = clone $this;
        array_push($files->lines, ...$lines);
        return $files;
    }

    public function summary(): string
    {
        $scanned = count($this->scanned) . ' in ' . implode(' and ', $this->folders);
        return ($this->phpIni ?? 'no php.ini') . ($this->folders === [] ? '' : ", and $scanned");
    }

    /**
     * @param \Closure(IniLine): bool $wanted
     * @return list<IniLine> those that PHP applies
     */
    public function applied(\Closure $wanted): array
    {
        $isMatch = static fn (IniLine $line): bool => $line->ignoredBecause === null && $wanted($line);
        return array_values(array_filter($this->lines, $isMatch));
    }

    /** The line that has the last word on a setting. */
    public function setting(string $name): ?IniLine
    {
        return array_slice($this->applied(static fn (IniLine $line): bool => $line->name === $name), -1)[0] ?? null;
    }

    /** @return list<IniLine> */
    public function tracejitLoaders(): array
    {
        return $this->applied(static fn (IniLine $line): bool => $line->loadsTracejit());
    }

    public function at(string $place): ?IniLine
    {
        return array_column($this->lines, null, 'place')[$place] ?? null;
    }

    /** @return list<string> */
    public function filesInFolders(string $namePattern): array
    {
        $files = [];
        foreach ($this->folders as $folder) {
            foreach (preg_grep($namePattern, @scandir($folder) ?: []) as $name) {
                $files[] = "$folder/$name";
            }
        }
        return array_values(array_filter($files, is_file(...)));
    }

    /** @return list<IniLine> */
    private function split(string $file, string $contents): array
    {
        $lastRead = $this->info->syntaxErrors()[$file]['line'] ?? PHP_INT_MAX;
        $lines = [];
        $noSettings = $noExtensions = null;
        foreach (preg_split('/\r\n|\r|\n/', preg_replace('/^\xEF\xBB\xBF/', '', $contents)) as $index => $text) {
            $number = $index + 1;
            if (preg_match('/^\s*(\[(PATH|HOST)[^]]+])/i', $text, $section) === 1) {
                $noSettings = $noExtensions = "it comes after $section[1] in line $number";
            } elseif (str_starts_with(ltrim($text), '[')) {
                // After an ordinary section PHP loads extensions again, but settings stay with the path or host.
                $noExtensions = null;
            }
            $lines[] = new IniLine("$file:$number", $text, match (true) {
                $number > $lastRead => "it comes after the syntax error in line $lastRead",
                preg_match('/^\s*(zend_)?extension\s*=/i', $text) === 1 => $noExtensions,
                default => $noSettings,
            });
        }
        return $lines;
    }
}
