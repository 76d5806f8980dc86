<?php

declare(strict_types=1);

namespace Tracejit\Tests;

use Tracejit\Cli\Process;

/** Runs jobs side by side. Each is a fiber, which gives way whenever it waits for a process. */
final class Pool
{
    /** @param iterable<\Closure(): void> $jobs */
    public static function run(iterable $jobs, int $width): void
    {
        $running = [];
        foreach ($jobs as $job) {
            $running[] = $fiber = new \Fiber($job);
            $fiber->start();
            $running = self::waitUntilFewerThan($width, $running);
        }
        self::waitUntilFewerThan(1, $running);
    }

    /**
     * @param array<\Fiber> $fibers
     * @return array<\Fiber> those still running
     */
    private static function waitUntilFewerThan(int $limit, array $fibers): array
    {
        $isRunning = static fn (\Fiber $fiber): bool => $fiber->isSuspended();
        while (count($fibers = array_filter($fibers, $isRunning)) >= $limit) {
            usleep(Process::POLL_MICROSECONDS);
            foreach ($fibers as $fiber) {
                $fiber->resume();
            }
        }
        return $fibers;
    }
}
