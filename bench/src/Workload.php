<?php

declare(strict_types=1);

namespace Tracejit\Bench;

use Tracejit\Cli\Failure;
use Tracejit\Cli\Php;

/** A benchmark program. Its first argument scales the work, and it prints a checksum. */
final class Workload
{
    /** What the libraries use beyond PHP's core, in loading order. */
    public const EXTENSIONS = ['ctype', 'mbstring', 'tokenizer', 'iconv', 'dom', 'xml', 'xmlwriter', 'simplexml'];

    public readonly string $name;

    private function __construct(public readonly string $path)
    {
        $this->name = basename($path) === 'index.php' ? basename(dirname($path)) : basename($path, '.php');
    }

    /**
     * @param string $what a file, a folder, or the name of a bundled group or workload
     * @return non-empty-list<self>
     */
    public static function find(string $what): array
    {
        $bench = dirname(__DIR__);
        $paths = (is_file($what) ? [$what] : glob("$what/*.php"))
            ?: glob("$bench/$what/*.php")
            ?: glob("$bench/*/$what.php");
        if (!$paths) {
            throw new Failure("'$what' is neither a PHP file, a folder of them nor the name of a workload");
        }
        return array_map(static fn (string $path): self => new self(realpath($path)), $paths);
    }

    /** Why this cannot run here; null if it can. */
    public function obstacle(Php $php): ?string
    {
        preg_match_all("~^require(?:_once)? '([^']+)';~m", file_get_contents($this->path), $matches);
        if (!$matches[1]) {
            return null;
        }
        // Debian's libraries may be named from the folder that holds them.
        $files = preg_replace('~^(?!/)~', '/usr/share/php/', $matches[1]);
        $missing = [
            ...array_filter($files, static fn (string $file): bool => !is_file($file)),
            ...array_filter(self::EXTENSIONS, static fn (string $name): bool => !$php->has($name)),
        ];
        return $missing ? "$missing[0] is missing; scripts/install-packages --bench installs it" : null;
    }
}
