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
    public function compare(string $folder): string
    {
        $missing = $this->phpunit->missingExtensions();
        if ($missing !== []) {
            throw new Skipped('PHPUnit needs extensions that this PHP lacks: ' . implode(', ', $missing));
        }
        $baselines = $notes = $faults = [];
        $size = '';
        foreach ($this->modes as $mode) {
            $expected = $baselines[(int) $mode->usesOpcache()] ??= $this->baseline($folder, $mode);
            $size = count($expected->verdicts) . " tests, of which {$expected->passed()} pass";
            try {
                $notes[] = "$mode->value " . $this->compareMode($folder, $mode, $expected);
            } catch (Failed $fault) {
                $faults[] = "$mode->value: {$fault->getMessage()}";
            }
        }
        if ($faults !== []) {
            throw new Failed(implode("\n", ["in $folder", ...$faults]));
        }
        return "$size; regions run: " . implode(', ', $notes);
    }

    private function baseline(string $folder, Mode $mode): Results
    {
        $results = $this->phpunit->interpret($folder, $mode->usesOpcache());
        if ($results->earlyEnd() !== null) {
            throw new Skipped("it does not run on this PHP's interpreter: {$results->earlyEnd()}");
        }
        if ($results->passed() === 0) {
            throw new Skipped("none of its tests passes on this PHP's interpreter");
        }
        return $results;
    }

    private function compareMode(string $folder, Mode $mode, Results $expected): string
    {
        [$actual, $regions] = $this->compiled($folder, $mode);
        $suspects = $actual->differingFrom($expected);
        if ($suspects === []) {
            return (string) $regions;
        }
        // Some tests depend on the clock or on chance. A difference counts if each engine repeats its own side of it.
        $interpreterVaries = $this->baseline($folder, $mode)->differingFrom($expected);
        $differAgain = $this->compiled($folder, $mode)[0]->differingFrom($expected);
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
    private function compiled(string $folder, Mode $mode): array
    {
        $results = $this->phpunit->jit($folder, $mode);
        $run = $results->outcome;
        assert($run instanceof Run);
        $fault = $results->earlyEnd() ?? $run->defect() ?? ($run->ranCompiledCode() ? null : 'no compiled code ran');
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
