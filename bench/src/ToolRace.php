<?php

declare(strict_types=1);

namespace Tracejit\Bench;

use Tracejit\Cli\Failure;
use Tracejit\Cli\IgnoredOutput;
use Tracejit\Cli\Inheritance;
use Tracejit\Cli\Ini;
use Tracejit\Cli\Outcome;
use Tracejit\Cli\Php;
use Tracejit\Cli\Program;
use Tracejit\Cli\TempFolder;
use Tracejit\Cli\Timing;

/** Times one real tool, with all its workers, on each engine. */
final class ToolRace
{
    public const ENGINES = ['interpreter', 'opcache-jit', 'first run', 'kept profiles'];

    private const SETTINGS = ['memory_limit' => -1, 'allow_url_fopen' => 0];

    private readonly Inheritance $inheritance;
    /** What a tool makes once for each installation, such as its service container, stays here between runs. */
    private readonly TempFolder $temp;

    public function __construct(
        private readonly Php $php,
        private readonly RealTool $tool,
        private readonly Program $program,
        private readonly string $codeBase,
    ) {
        $this->inheritance = Inheritance::temporary();
        $this->temp = new TempFolder();
    }

    /** @return array<string, Timing> by engine, the run in which the least time passed */
    public function run(int $rounds): array
    {
        $expected = $this->time($this->php->interpreter(null))->outcome;
        if (!in_array($expected->status, $this->tool->statuses, true) || $expected->stdout === '') {
            throw new Failure("it fails on the interpreter: {$expected->complaint()}");
        }
        $best = [];
        for ($round = 0; $round < $rounds; $round++) {
            $profiles = new TempFolder();
            $tracejit = [...$this->php->tracejit(null), ...Ini::arguments(['tracejit.cache_dir' => $profiles->path])];
            $timings = array_combine(self::ENGINES, [
                $this->time($this->php->interpreter(null)),
                $this->time($this->php->opcacheJit(), $this->tool->forOpcacheJit),
                $this->time($tracejit),
                $this->time($tracejit),
            ]);
            foreach ($timings as $engine => $timing) {
                self::check($engine, $timing->outcome, $expected);
                if ($timing->wallSeconds < ($best[$engine]->wallSeconds ?? INF)) {
                    $best[$engine] = $timing;
                }
            }
        }
        return $best;
    }

    /**
     * @param list<string> $engine
     * @param list<string> $arguments beyond the tool's usual ones
     */
    private function time(array $engine, array $arguments = []): Timing
    {
        $results = new TempFolder();
        $engine = [...$engine, ...Ini::arguments(self::SETTINGS)];
        return Timing::of([
            'env', '-C', $this->codeBase, "TMPDIR={$this->temp->path}", "RESULT_CACHE=$results->path",
            'WORKERS=' . RealTool::workers(),
            ...$this->inheritance->command($engine, $this->program, [...$this->tool->arguments, ...$arguments]),
        ]);
    }

    private static function check(string $engine, Outcome $outcome, Outcome $expected): void
    {
        if (preg_match('/tracejit is off: .*/', $outcome->stderr, $logged) === 1) {
            throw new Failure("$engine: $logged[0]");
        }
        // Parallel workers report in any order, in which Rector numbers its files.
        $ignored = new IgnoredOutput(['^\d+\) \S+:\d+$']);
        $comparable = static fn (Outcome $run): Outcome => $ignored->removeFrom($run)->sorted();
        $difference = $comparable($outcome)->differenceFrom($comparable($expected));
        if ($difference !== null) {
            throw new Failure("$engine differs from the interpreter: $difference");
        }
    }
}
