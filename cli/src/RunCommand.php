<?php

declare(strict_types=1);

namespace Tracejit\Cli;

final class RunCommand implements Command
{
    private const USAGE = "Usage: tracejit run [options] app.php [arguments]\n\n" . Script::OPTIONS_HELP
        . "\n  --no-cache      keep no profiles (default: in tracejit.cache_dir, or else in the user's cache folder)"
        . "\n\n" . Script::PROGRAM_HELP;

    public function summary(): string
    {
        return 'run a script or a command with the JIT on';
    }

    public function run(array $words): int
    {
        $options = Options::parse($words, self::USAGE, Script::OPTIONS, ['--no-cache'], stopAtOperand: true);
        $cache = UserCache::folder();
        // Taking this process's place lets signals reach the script, but leaves nobody to delete a temporary folder.
        $lasting = $cache !== null && function_exists('pcntl_exec') ? Inheritance::lastingIn("$cache/ini") : null;
        $script = new Script($options, $lasting);
        $engine = $script->php->tracejit(null);
        if ($cache !== null && !$script->php->configuresCache()) {
            array_push($engine, ...Ini::arguments(['tracejit.cache_dir' => "$cache/profiles"]));
        }
        $command = $script->command($engine, $options->has('--no-cache') ? ['tracejit.cache_dir' => ''] : []);
        if ($lasting !== null) {
            pcntl_exec($command[0], array_slice($command, 1));
        }
        return Process::attach($command);
    }
}
