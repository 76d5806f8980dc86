<?php

declare(strict_types=1);

namespace Tracejit\Generator\Runner;

/** A child process that has run to its end. */
final class Process
{
    /** A miscompiled loop may print for ever. */
    private const MAX_OUTPUT = 32 << 20;
    private const SIGKILL = 9;

    public string $stdout = '';
    public string $stderr = '';
    public int $status = 0;
    public ?int $signal = null;
    /** It was killed for running too long or printing too much. */
    public bool $timedOut = false;

    /**
     * @param non-empty-list<string> $command
     * @param array<string, string> $environment added to this process's
     */
    public function __construct(array $command, float $timeout, array $environment = [])
    {
        $streams = [['file', '/dev/null', 'r'], ['pipe', 'w'], ['pipe', 'w']];
        $handle = proc_open($command, $streams, $pipes, null, $environment + getenv())
            ?: throw new \RuntimeException("cannot start $command[0]");
        $deadline = microtime(true) + $timeout;
        $this->drain($pipes, $deadline);
        while (($state = proc_get_status($handle))['running']) {
            if ($this->timedOut = $this->timedOut || microtime(true) > $deadline) {
                proc_terminate($handle, self::SIGKILL);
            }
            usleep(200);
        }
        proc_close($handle);
        $this->status = $state['exitcode'];
        $this->signal = $state['signaled'] ? $state['termsig'] : null;
    }

    /** @param array<int, resource> $pipes */
    private function drain(array $pipes, float $deadline): void
    {
        foreach ($pipes as $pipe) {
            stream_set_blocking($pipe, false);
        }
        while ($pipes !== [] && !$this->timedOut) {
            Jobs::await($pipes);
            foreach ($pipes as $number => $pipe) {
                $this->{$number === 1 ? 'stdout' : 'stderr'} .= stream_get_contents($pipe, 1 << 20);
                if (feof($pipe)) {
                    unset($pipes[$number]);
                }
            }
            $this->timedOut = $pipes !== []
                && (microtime(true) > $deadline || strlen($this->stdout) + strlen($this->stderr) > self::MAX_OUTPUT);
        }
    }
}
