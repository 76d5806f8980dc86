<?php

declare(strict_types=1);

namespace Tracejit\Tests\Features;

use Tracejit\Tests\Context;

/** One `perf record -g` with tracejit.perf=jitdump, injected. It removes its files from /tmp. */
final class Perf
{
    /** What the program printed. */
    public readonly string $output;
    /** @var list<string> */
    private array $processes = [];

    /** @param list<string> $arguments PHP's options, the script and its arguments */
    public function __construct(private readonly Context $t, array $arguments)
    {
        $record = ['record', '-q', '-N', '-k', 'mono', '-g', '-F', '2000', '-e', 'cpu-clock:u', '-o', 'raw.data', '--'];
        if ($t->sanitized || $t->exec([$t->program('perf'), ...$record, 'true'])->status !== 0) {
            $t->skip($t->sanitized ? 'the sanitizers would be on top' : 'perf may not record here');
        }
        $php = [...$t->target->php->tracejit(false), '-d', 'tracejit.perf=jitdump'];
        $this->output = $this->run(...$record, ...$php, ...$arguments);
        preg_match_all('~/tmp/jit-(\d+)\.dump\0~', file_get_contents("{$t->folder()}/raw.data"), $dumps);
        $this->processes = $dumps[1];
        $this->run('inject', '--jit', '-i', 'raw.data', '-o', 'perf.data');
    }

    public function __destruct()
    {
        foreach ($this->processes as $id) {
            array_map('unlink', glob("/tmp/{jit-$id.dump,jitted-$id-*.so}", GLOB_BRACE));
        }
    }

    public function run(string ...$words): string
    {
        $outcome = $this->t->exec([$this->t->program('perf'), '--buildid-dir', "{$this->t->folder()}/ids", ...$words]);
        return $outcome->status === 0 ? $outcome->stdout : $this->t->fail("perf $words[0]: {$outcome->complaint()}");
    }

    /** One line for each sample: the process, a space, then "outer;inner" without files and without the routines. */
    public function stacks(): string
    {
        $stacks = '';
        foreach (explode("\n\n", trim($this->run('script', '-F', 'pid,ip,sym'))) as $sample) {
            preg_match_all('/^\t *[0-9a-f]+ (?!tracejit_)(.*)$/m', $sample, $frames);
            $names = preg_replace(['~ /.*\.php:\d+~', '/->/'], ['', ';'], array_reverse($frames[1]));
            $stacks .= (int) $sample . ' ' . implode(';', $names) . "\n";
        }
        return $stacks;
    }
}
