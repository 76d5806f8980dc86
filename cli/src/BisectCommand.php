<?php

declare(strict_types=1);

namespace Tracejit\Cli;

final class BisectCommand implements Command
{
    private const USAGE = "Usage: tracejit bisect [options] app.php [arguments]\n\n" . Script::OPTIONS_HELP . <<<'TEXT'

          --stdin FILE    standard input for every run (default: none)

        TEXT . IgnoredOutput::OPTION_HELP . "\n\n" . Script::PROGRAM_HELP . <<<'TEXT'

        The script runs many times, with all its side effects. It misbehaves when its output or exit status
        is not the interpreter's. Exits 1 if it does.
        TEXT;

    public function summary(): string
    {
        return 'narrow a script that misbehaves under the JIT to one region and one pass';
    }

    public function run(array $words): int
    {
        $valued = [...Script::OPTIONS, '--stdin', '--ignore'];
        $options = Options::parse($words, self::USAGE, $valued, stopAtOperand: true);
        $ignored = new IgnoredOutput($options->all('--ignore'));
        $bisector = new Bisector(new Script($options), $ignored, static function (string $step): void {
            fwrite(STDERR, "$step\n");
        });
        $symptom = $bisector->symptom();
        if ($symptom === null) {
            echo "The script behaves the same with tracejit as on the interpreter.\n";
            return 0;
        }
        $culprit = $bisector->culprit();
        echo $culprit === null
            ? "Symptom:   $symptom\nIt misbehaves even with nothing compiled. To go on working:\n\ntracejit.enable=0\n"
            : self::report($bisector, $symptom, $culprit);
        return 1;
    }

    private static function report(Bisector $bisector, string $symptom, Region $culprit): string
    {
        $earliest = $bisector->earliestNeeded($culprit);
        $narrowed = ['tracejit.max_traces' => $culprit->number, 'tracejit.skip_traces' => $earliest - 1];
        $passes = $bisector->guiltyPasses($narrowed);
        $exclusion = $bisector->exclusion($culprit);
        return implode("\n", [
            "Symptom:   $symptom",
            "Region:    {$culprit->describe()}"
                . ($earliest < $culprit->number ? " (only together with region $earliest)" : ''),
            'Pass:      ' . ($passes ? implode(' or ', $passes) : 'none; switching off any one pass does not help'),
            "Reproduce: -d tracejit.max_traces=$culprit->number -d tracejit.skip_traces=" . ($earliest - 1),
            '',
            $exclusion === null
                ? "No short list of exclusions cures it. To go on working:\n\ntracejit.enable=0\n"
                : "It behaves with this line in php.ini:\n\n" . Ini::line('tracejit.exclude', $exclusion) . "\n",
        ]);
    }
}
