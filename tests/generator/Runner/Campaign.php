<?php

declare(strict_types=1);

namespace Tracejit\Generator\Runner;

use Tracejit\Generator\Program\Generator;
use Tracejit\Generator\Program\Markup;
use Tracejit\Tests\SanitizerEnvironment;

/** Runs a range of seeds, shrinks what fails, and reports. */
final class Campaign
{
    /** One bug usually fails many seeds, and shrinking one costs as much as hundreds of programs. */
    private const MAX_SHRUNK = 3;
    private const SHRINK_SECONDS = 120;
    private const PROGRESS_EVERY = 1000;

    private readonly string $directory;
    /** @var array<string, string> */
    private readonly array $sanitizer;
    /** @var array<int, Failure> by seed */
    private array $failures = [];
    /** @var list<int> */
    private array $engineBugSeeds = [];
    private int $finished = 0;
    private int $ranCompiled = 0;
    private int $tookExits = 0;
    private int $compilations = 0;

    public function __construct(private readonly Options $options, private readonly Php $php)
    {
        $directory = $options->keep ?? sys_get_temp_dir() . '/tracejit-generator-' . bin2hex(random_bytes(4));
        if (!is_dir($directory) && !@mkdir($directory, 0777, true)) {
            throw new \RuntimeException("cannot create $directory");
        }
        $this->directory = realpath($directory);
        // Beside the failing programs, so that the commands that are printed for them keep working.
        $this->sanitizer = $options->sanitized ? SanitizerEnvironment::variables($this->directory) : [];
    }

    /** @return bool whether no program failed */
    public function run(): bool
    {
        $started = microtime(true);
        $next = $this->options->seed;
        $end = $next + $this->options->count;
        Jobs::run($this->options->jobs, function () use (&$next, $end): void {
            while ($next < $end && count($this->failures) < $this->options->stopAfter) {
                $this->check($next++);
            }
        });
        $seconds = microtime(true) - $started;

        ksort($this->failures);
        $shrinkable = array_filter($this->failures, static fn (Failure $failure): bool => $failure !== Failure::Invalid);
        $seeds = $this->options->shrink ? array_slice(array_keys($shrinkable), 0, self::MAX_SHRUNK) : [];
        Jobs::run($this->options->jobs, function () use (&$seeds): void {
            while ($seeds !== []) {
                $this->shrink(array_shift($seeds));
            }
        });
        if ($this->failures === [] && $this->engineBugSeeds === [] && $this->options->keep === null) {
            array_map(unlink(...), glob("$this->directory/*"));
            rmdir($this->directory);
        }
        $this->summarise($seconds);
        return $this->failures === [];
    }

    private function check(int $seed): void
    {
        $comparison = $this->comparison($seed, "seed-$seed.php");
        $verdict = $comparison->judge(Markup::source($this->program($seed)), $this->options->timeout);
        $this->ranCompiled += (int) (($verdict->statistics['regions_entered'] ?? 0) > 0);
        $this->tookExits += (int) (($verdict->statistics['exits_taken'] ?? 0) > 0);
        $this->compilations += $verdict->statistics['traces_compiled'] ?? 0;
        if ($verdict->failure === null) {
            unlink($comparison->file);
        } elseif ($verdict->failure === Failure::EngineCrash) {
            $this->engineBugSeeds[] = $seed;
            self::report("ENGINE BUG seed $seed: {$verdict->failure->value}", $verdict->detail, $comparison->commands());
        } else {
            $this->failures[$seed] = $verdict->failure;
            self::report("FAIL seed $seed: {$verdict->failure->value}", $verdict->detail, $comparison->commands());
        }
        if (++$this->finished % self::PROGRESS_EVERY === 0 && $this->finished < $this->options->count) {
            printf("%d of %d run, %d failures\n", $this->finished, $this->options->count, count($this->failures));
        }
    }

    private function shrink(int $seed): void
    {
        $comparison = $this->comparison($seed, "seed-$seed-shrunk.php");
        $failure = $this->failures[$seed];
        // Short, because a candidate that does not end takes all of it.
        $timeout = max(1, $this->options->timeout / 5);
        $shrinker = new Shrinker(
            static fn (string $source): bool => $comparison->judge($source, $timeout)->failure === $failure,
            microtime(true) + self::SHRINK_SECONDS,
        );
        $source = $shrinker->shrink($this->program($seed));
        $verdict = $comparison->judge($source, $this->options->timeout);
        self::report(
            "SHRUNK seed $seed: " . ($verdict->failure->value ?? 'does not fail every time') . ", in $comparison->file",
            $source,
            $verdict->detail,
            $comparison->commands(),
        );
    }

    private function comparison(int $seed, string $name): Comparison
    {
        $mode = new Mode($seed, $this->php, $this->options);
        $file = "$this->directory/$name";
        $state = $this->options->requests ? new RequestState("$file.state") : null;
        return new Comparison($mode, $file, $this->options->module !== null, $this->sanitizer, $state);
    }

    /** @return string Markup */
    private function program(int $seed): string
    {
        return Generator::generate($seed, $this->php->version, $this->options->requests);
    }

    private static function report(string $heading, string ...$sections): void
    {
        echo $heading, "\n", preg_replace('/^/m', '    ', implode("\n", array_filter(array_map(trim(...), $sections)))), "\n";
    }

    private function summarise(float $seconds): void
    {
        printf(
            "%.1f%% ran compiled code, %.1f%% took exits, %d compilations, %.1f programs a second\n",
            100 * $this->ranCompiled / $this->finished,
            100 * $this->tookExits / $this->finished,
            $this->compilations,
            $this->finished / $seconds,
        );
        [$failed, $unjudged] = [count($this->failures), count($this->engineBugSeeds)];
        if ($unjudged > 0) {
            sort($this->engineBugSeeds);
            printf("%d crashed PHP itself, without the JIT: seeds %s\n", $unjudged, implode(', ', $this->engineBugSeeds));
        }
        printf("%d passed, %d failed\n", $this->finished - $failed - $unjudged, $failed);
    }
}
