<?php

declare(strict_types=1);

namespace Tracejit\Cli;

/** One compilation, as `tracejit.dump=regions` announces it. */
final class Region
{
    private function __construct(
        public readonly int $number,
        public readonly string $name,
        public readonly string $file,
        public readonly int $line,
    ) {
    }

    /** @return array<int, self> by number */
    public static function allIn(string $stderr): array
    {
        preg_match_all('/tracejit: region (\d+) (\S+) (.*):(\d+)$/m', $stderr, $matches, PREG_SET_ORDER);
        $regions = [];
        foreach ($matches as [, $number, $name, $file, $line]) {
            $regions[(int) $number] = new self((int) $number, $name, $file, (int) $line);
        }
        return $regions;
    }

    /** @return list<string> patterns for `tracejit.exclude` that cover this region, the narrowest first */
    public function patterns(): array
    {
        // {main} and {closure} name code in every file.
        $names = str_contains($this->name, '{') ? [$this->file] : [$this->name, $this->file];
        // A comma would end the pattern and the rest mean something to fnmatch; `?` matches each of them.
        return preg_replace('/[,\\\\\[\]*]/', '?', $names);
    }

    public function describe(): string
    {
        return "region $this->number, $this->name at $this->file:$this->line";
    }
}
