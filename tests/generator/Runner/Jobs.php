<?php

declare(strict_types=1);

namespace Tracejit\Generator\Runner;

/** Keeps several child processes running from one PHP process, with a fiber for each job. */
final class Jobs
{
    private const POLL_MICROSECONDS = 100_000;

    /** @param \Closure(int): void $work is given the number of its job */
    public static function run(int $count, \Closure $work): void
    {
        $fibers = $waiting = [];
        for ($job = 0; $job < $count; $job++) {
            $fibers[$job] = new \Fiber($work);
            $waiting[$job] = $fibers[$job]->start($job);
        }
        while (($waiting = array_filter($waiting)) !== []) {
            self::select(array_merge(...$waiting));
            foreach (array_keys($waiting) as $job) {
                $waiting[$job] = $fibers[$job]->resume();
            }
        }
    }

    /**
     * Lets other jobs run until a stream may be readable, or a moment has passed.
     *
     * @param non-empty-array<resource> $streams
     */
    public static function await(array $streams): void
    {
        \Fiber::getCurrent() === null ? self::select($streams) : \Fiber::suspend($streams);
    }

    /** @param non-empty-array<resource> $streams */
    private static function select(array $streams): void
    {
        $none = null;
        stream_select($streams, $none, $none, 0, self::POLL_MICROSECONDS);
    }
}
