<?php

declare(strict_types=1);

namespace Tracejit\Projects;

use Tracejit\Tests\Failed;
use Tracejit\Tests\Mode;
use Tracejit\Tests\Run;
use Tracejit\Tests\Skipped;

/** Compares a suite's results under the JIT with those on the interpreter. */
final class Comparison
{
    private const MAX_LISTED_TESTS = 10;

    /** @param list<Mode> $modes */
    public function __construct(private readonly Phpunit $phpunit, private readonly array $modes)
    {
    }

    /** Gives a summary if every mode agrees with the interpreter, and otherwise throws Failed or Skipped. */
    public function compare(): string
    {
        $missing = $this->phpunit->missingExtensions();
        if ($missing !== []) {
            throw new Skipped('PHPUnit needs extensions that this PHP lacks: ' . implode(', ', $missing));
        }
        $baselines = $notes = $faults = [];
        $size = '';
        foreach ($this->modes as $mode) {
            $expected = $baselines[(int) $mode->usesOpcache()] ??= $this->baseline($mode);
            $size = count($expected->verdicts) . " tests, of which {$expected->passed()} pass";
            try {
                $notes[] = "$mode->value " . $this->compareMode($mode, $expected);
            } catch (Failed $fault) {
                $faults[] = "$mode->value: {$fault->getMessage()}";
            }
        }
        if ($faults !== []) {
            throw new Failed(implode("\n", ["in {$this->phpunit->folder}", ...$faults]));
        }
        return "$size; regions run: " . implode(', ', $notes);
    }

    private function baseline(Mode $mode): Results
    {
        $results = $this->phpunit->interpret($mode->usesOpcache());
        if ($results->earlyEnd() !== null) {
            throw new Skipped("it does not run on this PHP's interpreter: {$results->earlyEnd()}");
        }
        if ($results->passed() === 0) {
            throw new Skipped("none of its tests passes on this PHP's interpreter");
        }
        return $results;
    }

    private function compareMode(Mode $mode, Results $expected): string
    {
        [$actual, $regions] = $this->compiled($mode);
        $suspects = $actual->differingFrom($expected);
        if ($suspects === []) {
            return (string) $regions;
        }
        // Some tests depend on the clock or on chance. A difference counts if each engine repeats its own side of it.
        $interpreterVaries = $this->baseline($mode)->differingFrom($expected);
        $differAgain = $this->compiled($mode)[0]->differingFrom($expected);
        $confirmed = array_diff(array_intersect($suspects, $differAgain), $interpreterVaries);
        if ($confirmed === []) {
            return "$regions (set aside, since they vary: " . implode('; ', self::firstOf($suspects)) . ')';
        }
        $lines = [count($confirmed) . ' of the tests differ'];
        foreach (self::firstOf($confirmed) as $name) {
            $lines[] = "$name\n  tracejit:    " . substr($actual->verdicts[$name] ?? 'not run', 0, 400)
                . "\n  interpreter: " . substr($expected->verdicts[$name] ?? 'not run', 0, 400);
        }
        throw new Failed(implode("\n", $lines));
    }

    /** @return array{Results, int} the results, and the number of regions that ran */
    private function compiled(Mode $mode): array
    {
        $results = $this->phpunit->jit($mode);
        $run = $results->outcome;
        assert($run instanceof Run);
        // With the default thresholds, a short suite rightly has nothing that is worth compiling.
        $hasCompiled = $mode === Mode::Default || $run->ranCompiledCode();
        $fault = $results->earlyEnd() ?? $run->defect() ?? ($hasCompiled ? null : 'no compiled code ran');
        return $fault === null ? [$results, $run->stats['regions_entered']] : throw new Failed($fault);
    }

    /**
     * @param array<string> $names
     * @return array<string>
     */
    private static function firstOf(array $names): array
    {
        return array_slice($names, 0, self::MAX_LISTED_TESTS);
    }
}
