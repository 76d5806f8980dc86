<?php

declare(strict_types=1);

namespace Tracejit\Soak;

use Tracejit\Cli\Failure;
use Tracejit\Cli\Process;
use Tracejit\Cli\TempFolder;

/** Kills or stops workers in the middle of their work on what a pool shares, through ambush.c. */
final class Ambush
{
    /** The function at which each begins, and how many instructions later it may strike. */
    public const PLACES = [
        'recording' => ['tj::jit::Profile::site_to_change(', 1500],
        'compiling' => ['tj::jit::lower_region(', 4000],
        'writing' => ['tj::jit::Window::write(', 1500],
        'publishing' => ['tj::jit::publishing::publish(', 80],
        'entering' => ['tj::jit::Roster::enter(', 600],
    ];

    /** @var array<string, string> what the server has to be started with */
    public readonly array $environment;
    private readonly TempFolder $folder;
    private int $logBytes = 0;

    public function __construct(string $module)
    {
        $this->folder = new TempFolder();
        $library = "{$this->folder->path}/ambush.so";
        self::output('cc', '-shared', '-fPIC', '-O', __DIR__ . '/../ambush.c', '-o', $library);
        $symbols = self::output('nm', '--demangle', $module);
        $places = [];
        foreach (self::PLACES as [$function, $steps]) {
            if (!preg_match('/^(\w+) t ' . preg_quote($function) . '.*\)$/mi', $symbols, $symbol)) {
                throw new Failure("$module has no symbol for $function); it must not be stripped");
            }
            $places[] = "$symbol[1] $steps";
        }
        $this->environment = [
            'LD_PRELOAD' => trim(getenv('LD_PRELOAD') . " $library"),
            'AMBUSH_MODULE' => $module,
            'AMBUSH_PLACES' => implode(' ', $places),
            'AMBUSH_LOG' => $this->folder->write('log', ''),
        ];
    }

    /** It takes the place of any other that these workers have. */
    public function lay(string $place, int $blow, int ...$workers): void
    {
        $number = array_search($place, array_keys(self::PLACES), true);
        Signal::send(Signal::FIRST_REAL_TIME + 1 + 2 * $number + ($blow === Signal::STOP ? 1 : 0), ...$workers);
    }

    /** @return list<array{int, string, int}> each worker that has been struck since the last call, where, and how */
    public function newVictims(): array
    {
        $news = file_get_contents($this->environment['AMBUSH_LOG'], offset: $this->logBytes);
        preg_match_all('/(\d+) (\d+) (\d+)\n/', $news, $lines, PREG_SET_ORDER);
        $victims = [];
        foreach ($lines as [$line, $worker, $place, $blow]) {
            $this->logBytes += strlen($line);
            $victims[] = [(int) $worker, array_keys(self::PLACES)[$place], (int) $blow];
        }
        return $victims;
    }

    private static function output(string ...$command): string
    {
        $outcome = Process::run($command);
        return $outcome->status === 0 ? $outcome->stdout : throw new Failure("$command[0]: {$outcome->complaint()}");
    }
}
