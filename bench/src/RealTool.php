<?php

declare(strict_types=1);

namespace Tracejit\Bench;

use Tracejit\Cli\Failure;
use Tracejit\Cli\Process;

/** A developer's tool from Packagist, and how it is run on the code base. */
final class RealTool
{
    private const CONFIGS = __DIR__ . '/../tool-configs';
    /** One copy serves every PHP that tracejit supports, and Psalm takes no earlier release of 8.2. */
    private const OLDEST_PHP = '8.2.27';

    /**
     * @param list<string> $arguments
     * @param list<int> $statuses with which it ends after a whole run, whether or not it has findings
     * @param list<string> $forOpcacheJit further arguments, without which it turns opcache's JIT off
     */
    private function __construct(
        public readonly string $name,
        public readonly string $package,
        public readonly string $version,
        public readonly array $arguments,
        public readonly array $statuses,
        public readonly array $forOpcacheJit = [],
    ) {
    }

    /** Some tools keep one core free, and would then have no workers on a machine with two. */
    public static function workers(): int
    {
        return max(2, (int) Process::run(['nproc'])->stdout);
    }

    /** @return array<string, self> by name */
    public static function all(): array
    {
        $configs = (string) realpath(self::CONFIGS);
        $workers = self::workers();
        return array_column([
            new self('phpstan', 'phpstan/phpstan', '2.3.7', [
                'analyse', "--configuration=$configs/phpstan.neon", '--no-progress', '--error-format=raw',
            ], [0, 1]),
            new self('psalm', 'vimeo/psalm', '6.20.11', [
                "--config=$configs/psalm.xml", '--root=.', '--no-cache', '--no-progress', '--output-format=emacs',
                "--threads=$workers", "--scan-threads=$workers",
            ], [0, 2], ['--force-jit']),
            new self('php-cs-fixer', 'friendsofphp/php-cs-fixer', '3.94.2', [
                'check', "--config=$configs/php-cs-fixer.php", '--show-progress=none', '--format=checkstyle',
            ], [0, 8]),
            new self('rector', 'rector/rector', '2.8.4', [
                'process', "--config=$configs/rector.php", '--dry-run', '--no-progress-bar',
            ], [0, 2]),
            new self('phpunit', 'phpunit/phpunit', '11.5.57', [
                '--do-not-cache-result', '--no-progress', '--colors=never',
            ], [0, 1, 2]),
        ], null, 'name');
    }

    /** A test runner shares its autoloader with the project, so it is installed there. */
    public function belongsToProject(): bool
    {
        return $this->name === 'phpunit';
    }

    /** Downloads the tool unless an earlier run has, and gives its command. */
    public function installIn(string $cache): string
    {
        $folder = "$cache/$this->name-$this->version";
        if (!is_dir($folder)) {
            // The folder gets its name last, so that an interrupted download is not taken for a whole one.
            $partial = "$folder.partial";
            if (!is_dir($partial) && !@mkdir($partial, recursive: true)) {
                throw new Failure("cannot create the folder $partial");
            }
            file_put_contents("$partial/composer.json", json_encode([
                'require' => [$this->package => $this->version],
                'config' => ['platform' => ['php' => self::OLDEST_PHP], 'notify-on-install' => false],
            ]));
            $download = Process::run([
                'composer', 'update', "--working-dir=$partial", '--no-progress', '--no-interaction', '--no-plugins',
                '--no-scripts', '--no-audit', '--ignore-platform-req=ext-*',
            ]);
            if ($download->status !== 0) {
                throw new Failure("cannot download $this->package $this->version: {$download->complaint()}");
            }
            rename($partial, $folder);
        }
        return "$folder/vendor/bin/$this->name";
    }
}
