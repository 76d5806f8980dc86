<?php

declare(strict_types=1);

namespace Tracejit\Cli;

/** What a finished process did. */
class Outcome
{
    /** What the JIT is free to change in a program's output: object ids and failed allocations' sizes. */
    private const FREE_TO_DIFFER = '/(?<=\)#)\d+(?= \()|(?<=tried to allocate )\d+/';

    /** @param int $status the exit status, or 128 plus the signal that ended the process */
    public function __construct(
        public readonly string $stdout,
        public readonly string $stderr,
        public readonly int $status,
        public readonly bool $signaled = false,
        public readonly bool $timedOut = false,
    ) {
    }

    public function withStdout(string $stdout): self
    {
        return new self($stdout, $this->stderr, $this->status, $this->signaled, $this->timedOut);
    }

    /** With the lines of standard output in order. */
    public function sorted(): self
    {
        $lines = explode("\n", $this->stdout);
        sort($lines, SORT_STRING);
        return $this->withStdout(implode("\n", $lines));
    }

    /** Says how this differs from $expected in standard output or exit status; null if it does not. */
    public function differenceFrom(self $expected): ?string
    {
        if ($this->ending() !== $expected->ending()) {
            return "{$this->ending()}, expected {$expected->ending()}";
        }
        [$got, $wanted] = preg_replace(self::FREE_TO_DIFFER, 'N', [$this->stdout, $expected->stdout]);
        if ($got === $wanted) {
            return null;
        }
        $offset = strspn($got ^ $wanted, "\0");
        $common = substr($got, 0, $offset);
        $lineStart = (int) strrpos("\n$common", "\n");
        $from = max($lineStart, $offset - 40);
        $line = substr_count($common, "\n") + 1;
        return "output line $line is " . self::excerpt($got, $from) . ', expected ' . self::excerpt($wanted, $from);
    }

    public function ending(): string
    {
        return match (true) {
            $this->timedOut => 'stopped at the limit of time or output',
            $this->signaled => 'killed by signal ' . ($this->status - 128),
            default => "exit status $this->status",
        };
    }

    /** The last words of a failed process, for an error message. */
    public function complaint(): string
    {
        return rtrim($this->ending() . "\n" . trim(substr($this->stdout, -600) . substr($this->stderr, -600)));
    }

    public static function excerpt(string $text, int $from): string
    {
        if ($from >= strlen($text)) {
            return 'the end';
        }
        return '"' . addcslashes(explode("\n", substr($text, $from, 100))[0], "\0..\37\"\177..\377") . '"';
    }
}
