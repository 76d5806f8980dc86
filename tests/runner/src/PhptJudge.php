<?php

declare(strict_types=1);

namespace Tracejit\Tests;

use Tracejit\Cli\Failure;
use Tracejit\Cli\Ini;

/** Compares php-src's tests with the interpreter, and keeps count. */
final class PhptJudge
{
    /** @var array<string, int> runs by verdict */
    public array $verdicts = ['same' => 0, 'different' => 0, 'allowed' => 0, 'set aside' => 0];
    /** How many of the same runs ran compiled code. */
    public int $compiled = 0;
    /** How many tests ran with their body repeated. */
    public int $repeated = 0;

    /**
     * @param list<Mode> $modes
     * @param list<string> $phpOptions
     * @param array<string, string> $allowed reasons by name, of the tests whose output may differ
     */
    public function __construct(
        private readonly Target $target,
        private readonly array $modes,
        private readonly array $phpOptions,
        private readonly bool $repeat,
        private readonly array $allowed,
    ) {
    }

    public function judge(string $name, Phpt $test): void
    {
        // Beside the test, which may include its neighbours.
        $script = substr($test->path, 0, -strlen('.phpt')) . '.tracejit' . getmypid() . '.php';
        try {
            $comparison = $this->prepare($test, $script);
            foreach ($this->modes as $mode) {
                $this->verdicts[$this->verdict($name, $comparison, $mode)]++;
            }
        } finally {
            @unlink($script);
        }
    }

    private function prepare(Phpt $test, string $script): Comparison
    {
        $arguments = [...$this->phpOptions, ...Ini::verbatim($test->settings()), $script];
        $install = function (string $source) use ($script, $arguments): Comparison {
            if (@file_put_contents($script, $source) === false) {
                throw new Failure("cannot write $script; the checkout must be writable");
            }
            return new Comparison($this->target, $arguments, dirname($script));
        };
        $rewritten = $this->repeat ? Repeater::rewrite($test->source()) : null;
        if ($rewritten !== null) {
            $comparison = $install($rewritten);
            // A test that cannot run twice, as when it declares a class in a branch, dies of a fatal error.
            $outcome = $comparison->expected($this->modes[0]);
            if ($outcome->status === 0 && !str_contains($outcome->stdout, 'Fatal error')) {
                $this->repeated++;
                return $comparison;
            }
        }
        return $install($test->source());
    }

    private function verdict(string $name, Comparison $comparison, Mode $mode): string
    {
        $expected = $comparison->expected($mode);
        if ($expected->signaled) {
            return 'set aside';
        }
        $run = $comparison->jit($mode);
        $problem = $run->defect() ?? $run->differenceFrom($expected);
        if ($problem === null) {
            $this->compiled += (int) $run->ranCompiledCode();
            return 'same';
        }
        // Neither a varying test nor an allowance excuses a crash.
        if ($run->defect() === null) {
            if (isset($this->allowed[$name])) {
                echo "allowed $name [$mode->value]: {$this->allowed[$name]}\n";
                return 'allowed';
            }
            for ($retry = 0; $retry < 3; $retry++) {
                if ($comparison->interpret($mode)->differenceFrom($expected) !== null) {
                    return 'set aside';
                }
            }
        }
        echo "DIFFERENT $name [$mode->value]: $problem\n";
        return 'different';
    }
}
