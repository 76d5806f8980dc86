<?php

declare(strict_types=1);

namespace Tracejit\Cli;

final class CompareCommand implements Command
{
    private const USAGE = "Usage: tracejit compare [options] app.php [arguments]\n\n" . Script::OPTIONS_HELP . <<<'TEXT'

          --runs N        runs on each engine, of which the fastest counts (default: 3)
          --stdin FILE    standard input for every run (default: none)

        TEXT . IgnoredOutput::OPTION_HELP . "\n\n" . Script::PROGRAM_HELP . <<<'TEXT'

        The script runs many times, with all its side effects. Exits 1 if the engines' output differs, and 2 if it
        varies too much on the interpreter itself to be checked.
        TEXT;
    /** A coarse figure, such as a time in tenths of a second, can be the same in a few runs by chance. */
    private const INTERPRETER_RUNS_BEFORE_BLAME = 5;

    public function summary(): string
    {
        return "time a script on the interpreter, opcache's JIT and tracejit";
    }

    public function run(array $words): int
    {
        $valued = [...Script::OPTIONS, '--runs', '--stdin', '--ignore'];
        $options = Options::parse($words, self::USAGE, $valued, stopAtOperand: true);
        $rounds = $options->count('--runs', 3);
        $ignored = new IgnoredOutput($options->all('--ignore'));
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
        echo self::table($race), self::warnings($race);

        $outputOf = static fn (Timing $run): Outcome => $ignored->removeFrom($run->outcome);
        $outputs = array_map(static fn (array $runs): array => array_map($outputOf, $runs), $race->runs);
        $references = $outputs['interpreter'];
        while (true) {
            $expected = new ExpectedOutput($references);
            $differences = self::differences($expected, $outputs);
            $isSettled = $differences === [] || $expected->variation !== null;
            if ($isSettled || count($references) >= self::INTERPRETER_RUNS_BEFORE_BLAME) {
                break;
            }
            fwrite(STDERR, "the output differs; running the interpreter again, to see whether it varies by itself\n");
            $references[] = $outputOf(Timing::of($commands['interpreter'], $script->stdin));
        }
        if ($expected->variation !== null) {
            echo "The output varies on the interpreter itself, so it cannot be checked: $expected->variation\n",
                "Leave out the lines that come and go with --ignore PATTERN.\n";
            return 2;
        }
        echo self::verdict($expected, $differences);
        return $differences === [] ? 0 : 1;
    }

    private static function table(Race $race): string
    {
        $columns = ['', 'CPU seconds', 'peak MiB', 'speed-up', 'wall seconds', 'speed-up'];
        $text = vsprintf("%-12s %12s %10s %10s %14s %10s\n", $columns);
        foreach ($race->best as $engine => $timing) {
            $text .= vsprintf("%-12s %12.3f %10.1f %9.2fx %14.3f %9.2fx\n", [
                $engine,
                $timing->cpuSeconds,
                $timing->peakMiB,
                $race->speedUp($engine, 'interpreter'),
                $race->wallSeconds($engine),
                $race->wallSpeedUp($engine, 'interpreter'),
            ]);
        }
        return $text;
    }

    private static function warnings(Race $race): string
    {
        $reference = $race->best['interpreter']->outcome;
        $text = $reference->status === 0 ? '' : "The script fails on the interpreter too: {$reference->complaint()}\n";
        if (preg_match('/tracejit is off: (.*)/', $race->best['tracejit']->outcome->stderr, $logged) === 1) {
            $text .= "tracejit was off in a process of this program, so its row is not its own: $logged[1]\n";
        }
        return $text;
    }

    /**
     * @param array<string, list<Outcome>> $outputs by engine
     * @return array<string, string> the first difference of each engine that has one
     */
    private static function differences(ExpectedOutput $expected, array $outputs): array
    {
        $first = static fn (array $runs): string
            => (string) current(array_filter(array_map($expected->differenceOf(...), $runs)));
        return array_filter(array_map($first, $outputs));
    }

    /** @param array<string, string> $differences */
    private static function verdict(ExpectedOutput $expected, array $differences): string
    {
        $text = $expected->isUnordered
            ? "The lines come in any order on the interpreter itself, so they were sorted.\n"
            : '';
        if (($varying = $expected->varyingLines()) !== []) {
            $text .= Explain\Words::count(count($varying), 'line varies', 'lines vary') . ' on the interpreter itself, '
                . 'and the starred words were not compared: ' . Outcome::excerpt($varying[0], 0)
                . (count($varying) > 1 ? " and so on\n" : "\n");
        }
        foreach ($differences as $engine => $difference) {
            $text .= "$engine differs from the interpreter: $difference\n";
        }
        if (isset($differences['tracejit'])) {
            $text .= "If that line reports time or memory, leave it out with --ignore PATTERN. Otherwise,\n"
                . "`tracejit bisect -d opcache.enable_cli=1` on the same script finds the region at fault.\n";
        }
        return $text . ($differences === [] ? "The output is the same on all three.\n" : '');
    }
}
