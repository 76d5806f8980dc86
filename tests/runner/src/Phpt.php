<?php

declare(strict_types=1);

namespace Tracejit\Tests;

/** A test in php-src's format. Its expected output is not used: the interpreter is the oracle. */
final class Phpt
{
    private const WEB_SECTIONS = [
        'CGI', 'COOKIE', 'DEFLATE_POST', 'GET', 'GZIP_POST', 'PHPDBG', 'POST', 'POST_RAW', 'PUT', 'REDIRECTTEST',
    ];

    /** @var array<string, string> */
    private array $sections = [];

    public function __construct(public readonly string $path)
    {
        $parts = preg_split('/^--([A-Z_]+)--[ \t]*\r?\n/m', file_get_contents($path), flags: PREG_SPLIT_DELIM_CAPTURE);
        foreach (array_chunk(array_slice($parts, 1), 2) as [$name, $text]) {
            $this->sections[$name] = $text;
        }
    }

    public function comesFromFuzzingOrAdvisory(): bool
    {
        $name = basename(dirname($this->path)) . '/' . basename($this->path);
        $signs = '/fuzz|ghsa|(?<![a-z])cve(?![a-z])|use.after.free/i';
        return (bool) preg_match($signs, "$name " . ($this->sections['TEST'] ?? ''));
    }

    /** The program; null if it cannot run from a command line. */
    public function source(): ?string
    {
        $needsServer = array_intersect(self::WEB_SECTIONS, array_keys($this->sections));
        return $needsServer ? null : $this->sections['FILE'] ?? null;
    }

    /** @return list<string> its ini lines, without opcache's, which the mode decides */
    public function settings(): array
    {
        $text = strtr($this->sections['INI'] ?? '', ['{PWD}' => dirname($this->path), '{TMP}' => sys_get_temp_dir()]);
        return array_values(preg_grep('/^(?!opcache\.|;).+=/', array_map(trim(...), explode("\n", $text))));
    }
}
