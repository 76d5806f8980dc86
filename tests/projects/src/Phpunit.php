<?php

declare(strict_types=1);

namespace Tracejit\Projects;

use Tracejit\Cli\Ini;
use Tracejit\Cli\TempFolder;
use Tracejit\Tests\Mode;
use Tracejit\Tests\Target;

/** Runs the PHPUnit suite in a folder on the PHP under test. */
final class Phpunit
{
    private const REQUIRED_EXTENSIONS = ['dom', 'mbstring', 'tokenizer', 'xml', 'xmlwriter'];
    public const USEFUL_EXTENSIONS = [...self::REQUIRED_EXTENSIONS, 'ctype', 'iconv', 'pcntl', 'posix', 'simplexml'];

    private const SETTINGS = [
        'memory_limit' => '4G',
        // A test that reaches for the network then fails in the same way on both engines.
        'allow_url_fopen' => 0,
        'disable_functions' => 'curl_exec,curl_multi_exec,fsockopen,pfsockopen,stream_socket_client,socket_connect,'
            . 'gethostbyname,dns_get_record,mail',
    ];

    /** @param list<string> $options for PHPUnit */
    public function __construct(
        private readonly Target $target,
        public readonly string $folder,
        private readonly array $options = [],
    ) {
    }

    /** @return list<string> PHP's arguments for a run in the project's folder */
    public static function command(): array
    {
        return [
            ...Ini::arguments(self::SETTINGS),
            'vendor/bin/phpunit', '--do-not-cache-result', '--order-by=default', '--colors=never',
        ];
    }

    /** @return list<string> those that PHPUnit needs and this PHP lacks */
    public function missingExtensions(): array
    {
        $listing = $this->target->interpret(['-m'], false)->stdout;
        return array_values(array_diff(self::REQUIRED_EXTENSIONS, explode("\n", $listing)));
    }

    public function interpret(bool $opcache): Results
    {
        $scratch = new TempFolder();
        $log = $scratch->write('log', '');
        $outcome = $this->target->interpret($this->arguments($log), $opcache, folder: $this->folder);
        return new Results((string) file_get_contents($log), $outcome);
    }

    /** The results' outcome is a Run. */
    public function jit(Mode $mode): Results
    {
        $scratch = new TempFolder();
        $log = $scratch->write('log', '');
        // The profiler's signal would cut short the waits that event loops measure.
        $settings = $mode->settings($this->target->seed) + ['tracejit.profile' => 'off'];
        $run = $this->target->jit($this->arguments($log), $mode->usesOpcache(), $settings, folder: $this->folder);
        return new Results((string) file_get_contents($log), $run);
    }

    /** @return list<string> */
    private function arguments(string $log): array
    {
        return [...self::command(), '--log-teamcity', $log, ...$this->options];
    }
}
