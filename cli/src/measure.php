<?php

declare(strict_types=1);

namespace Tracejit\Cli;

// measure.php REPORT COMMAND...: runs the command and writes its resource usage to REPORT.
// The kernel keeps one memory peak for all of a process's children, so each timed run needs a parent of its own.

require __DIR__ . '/autoload.php';

const RUSAGE_CHILDREN = 1;

$start = hrtime(true);
$status = Process::attach(array_slice($argv, 2));
file_put_contents($argv[1], json_encode(['wall_seconds' => (hrtime(true) - $start) / 1e9] + getrusage(RUSAGE_CHILDREN)));
exit($status);
