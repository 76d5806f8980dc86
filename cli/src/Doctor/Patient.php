<?php

declare(strict_types=1);

namespace Tracejit\Cli\Doctor;

use Tracejit\Cli\Failure;
use Tracejit\Cli\Ini;
use Tracejit\Cli\Outcome;
use Tracejit\Cli\Process;
use Tracejit\Cli\TempFolder;

/** The PHP under examination, with its own ini files. */
final class Patient
{
    private const TIMEOUT_SECONDS = 60;
    /** Brings start-up messages to standard error, and keeps them out of the user's log. */
    private const MESSAGES = [
        'display_errors' => 0, 'html_errors' => 0, 'log_errors' => 1, 'error_log' => '', 'error_reporting' => -1,
    ];
    /** A process that has served a request would overwrite the user's file. */
    private const NO_STATS_FILE = ['tracejit.stats_file' => ''];

    /** @param list<string> $arguments */
    public function __construct(public readonly string $binary, private readonly array $arguments)
    {
    }

    /** @param array<string, string|int> $settings these win over the ini files */
    public function with(array $settings): self
    {
        return new self($this->binary, [...$this->arguments, ...Ini::arguments($settings)]);
    }

    public function withoutIniFiles(): self
    {
        return new self($this->binary, ['-n']);
    }

    public function info(): Info
    {
        $outcome = $this->with(self::NO_STATS_FILE)->run('-i');
        $info = new Info($outcome->stdout, $outcome->stderr);
        return $info->value('Server API') !== null
            ? $info
            : throw new Failure("$this->binary does not start as PHP: {$outcome->complaint()}");
    }

    /** @return list<string> as Info's, but also those about the stats file's name */
    public function warnings(Info $info): array
    {
        // The option with which this kind of PHP starts no request.
        return (new Info('', $this->run($info->isCli() ? '-v' : '-m')->stderr))->warnings();
    }

    /** Why the JIT gives up once it has a loop to compile; null if it does not. FPM cannot be asked. */
    public function reasonForGivingUp(): ?string
    {
        $folder = new TempFolder();
        $script = $folder->write('loop.php', '<?php for ($i = 0; $i < 100; $i++);
            echo "<reason>", tracejit_status()["disabled_reason"], "</reason>";');
        $unhindered = array_fill_keys(
            ['auto_prepend_file', 'auto_append_file', 'open_basedir', 'disable_functions', 'doc_root'],
            '',
        );
        $outcome = $this->with($unhindered + Ini::EAGER + self::NO_STATS_FILE)->run($script);
        return preg_match('~<reason>(.*)</reason>~s', $outcome->stdout, $match) === 1
            ? ($match[1] ?: null)
            : "a small script does not run to its end: {$outcome->complaint()}";
    }

    private function run(string $argument): Outcome
    {
        $command = [$this->binary, ...$this->arguments, ...Ini::arguments(self::MESSAGES), $argument];
        return Process::run($command, timeout: self::TIMEOUT_SECONDS);
    }
}
