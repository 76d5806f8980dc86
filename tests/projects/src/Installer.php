<?php

declare(strict_types=1);

namespace Tracejit\Projects;

use Tracejit\Cli\Failure;
use Tracejit\Cli\Process;
use Tracejit\Tests\Skipped;

/** Keeps a copy of each project in a cache folder, with PHPUnit and the libraries that its tests use. */
final class Installer
{
    /** Libraries are chosen for the oldest PHP that tracejit supports, so that one copy serves them all. */
    private const OLDEST_PHP = '8.2.4';
    private const DEBIAN_SOURCE = __DIR__ . '/../../../scripts/debian-source';

    private readonly string $cache;

    public function __construct(string $cache)
    {
        $this->cache = str_starts_with($cache, '/') ? $cache : getcwd() . "/$cache";
    }

    /** Downloads the project unless an earlier run has. */
    public function folderOf(Project $project): string
    {
        // An entry that asks for other downloads gets a new copy.
        $downloads = [$project->package, $project->release, $project->needs, $project->folder];
        $copy = "$this->cache/$project->name-" . hash('crc32b', serialize($downloads));
        if (!is_dir($copy)) {
            // The copy gets its name last, so that an interrupted download is not taken for a whole one.
            $partial = "$copy.partial";
            Process::run(['rm', '-rf', $partial]);
            if (!@mkdir($partial, recursive: true)) {
                throw new Failure("cannot create the folder $partial");
            }
            try {
                $version = self::download([self::DEBIAN_SOURCE, $project->release, $project->package, $partial]);
                self::addLibraries($project, trim($version), "$partial/$project->folder");
                rename($partial, $copy);
            } finally {
                Process::run(['rm', '-rf', $partial]);
            }
        }
        $folder = (string) realpath("$copy/$project->folder");
        // Another run may be reading the file, so it is written only if it changes.
        if (@file_get_contents("$folder/phpunit.xml") !== $project->phpunitConfiguration()) {
            file_put_contents("$folder/phpunit.xml", $project->phpunitConfiguration());
        }
        return $folder;
    }

    /** The project's own list for development also has linters and benchmarks, and its scripts could do anything. */
    private static function addLibraries(Project $project, string $version, string $folder): void
    {
        $original = json_decode((string) file_get_contents("$folder/composer.json"), true, flags: JSON_THROW_ON_ERROR);
        $manifest = array_intersect_key($original, array_flip(['name', 'require', 'autoload', 'autoload-dev'])) + [
            'require-dev' => $project->needs + ['phpunit/phpunit' => '^9.6'],
            'config' => [
                'platform' => ['php' => self::OLDEST_PHP],
                'platform-check' => false,
                'notify-on-install' => false,
            ],
        ];
        file_put_contents("$folder/composer.json", json_encode($manifest, JSON_PRETTY_PRINT | JSON_UNESCAPED_SLASHES));
        if (Process::find('composer') === null) {
            throw new Failure('downloading needs Composer; run `scripts/install-packages composer unzip`');
        }
        // A library that the tests use may depend on the project itself, and so needs to know its version.
        self::download([
            'env', "COMPOSER_ROOT_VERSION=$version", 'composer', 'update', "--working-dir=$folder", '--no-progress',
            '--no-interaction', '--no-plugins', '--no-scripts', '--no-audit', '--ignore-platform-req=ext-*',
        ]);
    }

    /**
     * @param list<string> $command
     * @return string its standard output
     */
    private static function download(array $command): string
    {
        $outcome = Process::run($command);
        if ($outcome->status !== 0) {
            throw new Skipped('it cannot be downloaded: ' . trim($outcome->stderr));
        }
        return $outcome->stdout;
    }
}
