<?php

declare(strict_types=1);

namespace Tracejit\Tests;

use Tracejit\Cli\Outcome;

/** One program, compared with the interpreter in any number of modes. */
final class Comparison
{
    /** @var array<int, Outcome> the interpreter's run without and with opcache */
    private array $expected = [];
    private bool $isInterpreting = false;

    /** @param list<string> $arguments */
    public function __construct(
        private readonly Target $target,
        private readonly array $arguments,
        private readonly ?string $folder = null,
    ) {
    }

    /**
     * @param list<Mode> $modes
     * @return iterable<string, \Closure(): void> a test for each mode
     */
    public function tests(string $name, array $modes, bool $mustCompile = true): iterable
    {
        foreach ($modes as $mode) {
            yield "$name [$mode->value]" => fn () => $this->check($mode, $mustCompile);
        }
    }

    public function expected(Mode $mode): Outcome
    {
        $key = (int) $mode->usesOpcache();
        // Another mode's test may be running the interpreter right now; share its result.
        while ($this->isInterpreting) {
            \Fiber::suspend();
        }
        $this->isInterpreting = true;
        try {
            return $this->expected[$key] ??= $this->interpret($mode);
        } finally {
            $this->isInterpreting = false;
        }
    }

    /** A fresh run of the interpreter. */
    public function interpret(Mode $mode): Outcome
    {
        return $this->target->interpret($this->arguments, $mode->usesOpcache(), folder: $this->folder);
    }

    public function jit(Mode $mode): Run
    {
        $settings = $mode->settings($this->target->seed);
        return $this->target->jit($this->arguments, $mode->usesOpcache(), $settings, folder: $this->folder);
    }

    private function check(Mode $mode, bool $mustCompile): void
    {
        $expected = $this->expected($mode);
        if ($expected->signaled || str_contains($expected->stdout, 'Parse error: ')) {
            throw new Failed("the interpreter cannot run it: {$expected->complaint()}");
        }
        if ($expected->stdout === "no pcntl\n") {
            throw new Skipped('this PHP has no pcntl');
        }
        $run = $this->jit($mode);
        $problem = $run->defect() ?? $run->differenceFrom($expected) ?? match (true) {
            !$run->stats => 'the module wrote no statistics',
            $mustCompile && $mode->isEager() && !$run->ranCompiledCode() => 'no compiled code ran',
            default => null,
        };
        if ($problem !== null) {
            throw new Failed($problem);
        }
    }
}
