<?php

declare(strict_types=1);

namespace Tracejit\Cli;

final class RunCommand implements Command
{
    private const USAGE = "Usage: tracejit run [options] app.php [arguments]\n\n" . Script::OPTIONS_HELP;

    public function summary(): string
    {
        return 'run a script with the JIT on';
    }

    public function run(array $words): int
    {
        $script = new Script(Options::parse($words, self::USAGE, Script::OPTIONS, stopAtOperand: true));
        $command = $script->command($script->php->tracejit(null));
        // Taking this process's place lets signals reach the script.
        if (function_exists('pcntl_exec')) {
            pcntl_exec($command[0], array_slice($command, 1));
        }
        return Process::attach($command);
    }
}
