<?php

declare(strict_types=1);

namespace Tracejit\Cli;

use Tracejit\Cli\Explain\HtmlPage;
use Tracejit\Cli\Explain\Json;
use Tracejit\Cli\Explain\JsonReport;
use Tracejit\Cli\Explain\Profile;
use Tracejit\Cli\Explain\Report;
use Tracejit\Cli\Explain\TextReport;

final class ExplainCommand implements Command
{
    private const USAGE = <<<'TEXT'
        Usage: tracejit explain [options] app.php [arguments]
               tracejit explain [options] STATS-FILE-OR-FOLDER...

          --html FILE     also write a page with a flame graph, annotated source, and the hot regions' IR and assembly
          --json          print the report as JSON
          --show-output   copy the script's output to standard error; otherwise it is dropped

        TEXT . Script::OPTIONS_HELP . "\n\n" . Script::PROGRAM_HELP . <<<'TEXT'

        The script runs once, with all its side effects. Stats files are those of tracejit.stats_file, and are summed.
        TEXT;
    private const VALUED = [...Script::OPTIONS, '--html'];
    private const FLAGS = ['--json', '--show-output'];

    public function summary(): string
    {
        return 'find the lines that keep a script from running at full speed, and say why';
    }

    public function run(array $words): int
    {
        $options = Options::parse($words, self::USAGE, self::VALUED, self::FLAGS, stopAtOperand: true);
        $first = $options->operands[0] ?? throw new Failure('name the PHP file or the stats files');
        $readsStats = self::holdsStats($first);
        if ($readsStats) {
            $options = Options::parse($words, self::USAGE, self::VALUED, self::FLAGS);
        }
        $page = $options->text('--html');
        // Before a run that may be long.
        if ($page !== null && (is_dir($page) || !is_writable(file_exists($page) ? $page : dirname($page)))) {
            throw new Failure("cannot write the page $page");
        }
        $report = $readsStats ? self::readStats($options->operands) : self::runScript($options);
        if ($page !== null && @file_put_contents($page, (new HtmlPage($report))->render()) === false) {
            throw new Failure("cannot write the page $page");
        }
        echo $options->has('--json') ? JsonReport::render($report) : TextReport::render($report);
        return 0;
    }

    private static function holdsStats(string $path): bool
    {
        // A project may well have a folder that is named after a command, such as phpstan.
        return (is_dir($path) && Process::find($path) === null) || str_ends_with($path, '.json')
            || (is_file($path) && @file_get_contents($path, length: 11) === '{"enabled":');
    }

    /** @param list<string> $paths */
    private static function readStats(array $paths): Report
    {
        $files = [];
        foreach ($paths as $path) {
            array_push($files, ...is_dir($path) ? self::filesIn($path) : [$path]);
        }
        return new Report(count($files) === 1 ? $files[0] : count($files) . ' stats files', self::sum($files));
    }

    private static function runScript(Options $options): Report
    {
        $script = new Script($options);
        $folder = new TempFolder();
        // Children write files of their own.
        $settings = [
            'tracejit.stats_file' => str_replace('%', '%%', $folder->path) . '/%p.json',
            'tracejit.profile' => 'full',
        ];
        $timing = Timing::of($script->command($script->php->tracejit(null), $settings), 'php://stdin');
        $outcome = $timing->outcome;
        if ($options->has('--show-output')) {
            fwrite(STDERR, $outcome->stdout . $outcome->stderr);
        } elseif ($outcome->status !== 0) {
            fwrite(STDERR, "tracejit: the script ended with {$outcome->complaint()}\n");
        }
        if (count(scandir($folder->path)) === 2) {
            throw new Failure("the script left no profile, which PHP writes as it shuts down: {$outcome->ending()}");
        }
        // A child that outlives the script may be writing its file just now.
        $isWhole = static fn (string $file): bool => str_ends_with((string) file_get_contents($file), "}\n");
        $files = array_values(array_filter(self::filesIn($folder->path), $isWhole));
        return new Report($options->operands[0], self::sum($files, $timing->cpuSeconds), $outcome->status);
    }

    /** @return list<string> */
    private static function filesIn(string $folder): array
    {
        $names = preg_grep('/\.json$/D', @scandir($folder) ?: []) ?: throw new Failure("$folder has no .json files");
        return array_map(static fn (string $name): string => "$folder/$name", array_values($names));
    }

    /** @param list<string> $files */
    private static function sum(array $files, ?float $spentSeconds = null): Profile
    {
        $profile = new Profile($spentSeconds);
        foreach ($files as $file) {
            $profile->add(Json::read($file));
        }
        return $profile;
    }
}
