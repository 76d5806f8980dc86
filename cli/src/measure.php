<?php

declare(strict_types=1);

namespace Tracejit\Cli;

// measure.php REPORT COMMAND...: runs the command and writes its resource usage to REPORT.
// The kernel keeps one memory peak for all of a process's children, so each timed run needs a parent of its own.

require __DIR__ . '/autoload.php';

const RUSAGE_CHILDREN = 1;

$descendants = new Descendants();
$start = hrtime(true);
$status = Process::attach(array_slice($argv, 2), $descendants->lookIfDue(...));
$wallSeconds = (hrtime(true) - $start) / 1e9;
$descendants->awaitStragglers();
$usage = getrusage(RUSAGE_CHILDREN);
$awaitedSeconds = $usage['ru_utime.tv_sec'] + $usage['ru_stime.tv_sec']
    + ($usage['ru_utime.tv_usec'] + $usage['ru_stime.tv_usec']) / 1e6;
file_put_contents($argv[1], json_encode([
    'cpu_seconds' => max($awaitedSeconds, $descendants->cpuSeconds()),
    'wall_seconds' => $wallSeconds,
    'peak_mib' => $usage['ru_maxrss'] / 1024,
]));
exit($status);
