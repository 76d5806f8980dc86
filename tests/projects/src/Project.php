<?php

declare(strict_types=1);

namespace Tracejit\Projects;

/** One entry of projects.json. The tests come from Debian, because most archives on Packagist leave them out. */
final class Project
{
    /**
     * @param string $package the source package
     * @param string $release the Debian release that has it
     * @param list<string> $tests folders of test cases
     * @param list<string> $excluded files and folders that fuzz, use the network or need data from elsewhere
     * @param list<string> $omitted test methods that take very long, or whose timers a pause to compile reorders
     * @param array<string, string> $needs the Composer packages that the tests use, with their versions
     * @param array<string, string> $environment
     * @param string $folder where composer.json is; the other paths start there
     */
    public function __construct(
        public readonly string $name,
        public readonly string $package,
        public readonly string $release,
        public readonly array $tests,
        public readonly array $excluded = [],
        public readonly array $omitted = [],
        public readonly array $needs = [],
        public readonly array $environment = [],
        public readonly string $bootstrap = 'vendor/autoload.php',
        public readonly string $folder = '.',
    ) {
    }

    /** @return array<string, self> by name */
    public static function listedIn(string $path): array
    {
        $projects = [];
        foreach (json_decode((string) file_get_contents($path), true, flags: JSON_THROW_ON_ERROR) as $name => $entry) {
            $projects[$name] = new self($name, ...$entry);
        }
        return $projects;
    }

    /** @return list<string> */
    public function phpunitArguments(): array
    {
        return $this->omitted === [] ? [] : ['--filter', '/^(?!.*::(?:' . implode('|', $this->omitted) . ')\b)/'];
    }

    /** The project's own configuration may stop at the first failure, shuffle the tests or ask for coverage. */
    public function phpunitConfiguration(): string
    {
        $lines = ["<phpunit bootstrap=\"$this->bootstrap\">", '<testsuites><testsuite name="all">'];
        foreach ($this->tests as $folder) {
            $lines[] = "<directory>$folder</directory>";
        }
        foreach ($this->excluded as $path) {
            $lines[] = "<exclude>$path</exclude>";
        }
        $lines[] = '</testsuite></testsuites><php>';
        foreach ($this->environment as $name => $value) {
            $lines[] = "<env name=\"$name\" value=\"$value\"/>";
        }
        return implode("\n", [...$lines, "</php></phpunit>\n"]);
    }
}
