<?php

declare(strict_types=1);

namespace Tracejit\Cli;

final class RunCommand implements Command
{
    private const USAGE = "Usage: tracejit run [options] app.php [arguments]\n\n" . Script::OPTIONS_HELP
        . "\n  --no-cache      keep no profiles (default: in tracejit.cache_dir, or else in the user's cache folder)";

    public function summary(): string
    {
        return 'run a script with the JIT on';
    }

    public function run(array $words): int
    {
        $options = Options::parse($words, self::USAGE, Script::OPTIONS, ['--no-cache'], stopAtOperand: true);
        $script = new Script($options);
        $command = $options->has('--no-cache')
            ? $script->command($script->php->tracejit(null), ['tracejit.cache_dir' => ''])
            : $script->command([...$script->php->tracejit(null), ...self::cacheArguments($script->php)]);
        // Taking this process's place lets signals reach the script.
        if (function_exists('pcntl_exec')) {
            pcntl_exec($command[0], array_slice($command, 1));
        }
        return Process::attach($command);
    }

    /** @return list<string> */
    private static function cacheArguments(Php $php): array
    {
        $folders = [(string) getenv('XDG_CACHE_HOME'), getenv('HOME') ? getenv('HOME') . '/.cache' : ''];
        // The XDG specification has a relative path ignored.
        $folder = current(array_filter($folders, static fn (string $path): bool => str_starts_with($path, '/')));
        if ($folder === false || $php->configuresCache()) {
            return [];
        }
        return Ini::arguments(['tracejit.cache_dir' => "$folder/tracejit/profiles"]);
    }
}
