<?php

declare(strict_types=1);

namespace Tracejit\Cli;

final class CompareCommand implements Command
{
    private const USAGE = "Usage: tracejit compare [options] app.php [arguments]\n\n" . Script::OPTIONS_HELP . <<<'TEXT'

          --runs N        runs on each engine, of which the fastest counts (default: 3)
          --stdin FILE    standard input for every run (default: none)

        The script runs many times, with all its side effects. Exits 1 if the engines' output differs.
        TEXT;

    public function summary(): string
    {
        return "time a script on the interpreter, opcache's JIT and tracejit";
    }

    public function run(array $words): int
    {
        $options = Options::parse($words, self::USAGE, [...Script::OPTIONS, '--runs', '--stdin'], stopAtOperand: true);
        $rounds = $options->count('--runs', 3);
        $script = new Script($options);
        $script->php->requireOpcacheJit();
        // Opcache's JIT needs opcache; the others get its optimiser too, so that only the JIT differs.
        $commands = array_map($script->command(...), [
            'interpreter' => $script->php->interpreter(true),
            'opcache-jit' => $script->php->opcacheJit(),
            'tracejit' => $script->php->tracejit(true),
        ]);
        $progress = static function (string $engine, int $round, Timing $timing) use ($rounds): void {
            fprintf(STDERR, "run %d of %d: %-12s %.3f s\n", $round, $rounds, $engine, $timing->cpuSeconds);
        };
        $race = Race::run($commands, $rounds, $progress, $script->stdin);

        printf("%-12s %12s %10s %10s\n", '', 'CPU seconds', 'peak MiB', 'speed-up');
        foreach ($race->best as $engine => $timing) {
            $speedUp = $race->speedUp($engine, 'interpreter');
            printf("%-12s %12.3f %10.1f %9.2fx\n", $engine, $timing->cpuSeconds, $timing->peakMiB, $speedUp);
        }
        echo self::verdict($race);
        return $race->differences ? 1 : 0;
    }

    private static function verdict(Race $race): string
    {
        if (isset($race->differences['interpreter'])) {
            return "The output varies on the interpreter itself, so it cannot be checked: "
                . "{$race->differences['interpreter']}\n";
        }
        $text = $race->differences ? '' : "The output is the same on all three.\n";
        foreach ($race->differences as $engine => $difference) {
            $text .= "$engine differs from the interpreter: $difference\n";
        }
        if (isset($race->differences['tracejit'])) {
            $text .= "`tracejit bisect -d opcache.enable_cli=1` on the same script finds the region at fault.\n";
        }
        $reference = $race->best['interpreter']->outcome;
        if ($reference->status !== 0) {
            $text .= "The script fails on the interpreter too: {$reference->complaint()}\n";
        }
        return $text;
    }
}
