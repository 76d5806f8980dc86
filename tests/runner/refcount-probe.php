<?php

// Prepended to a program by RefcountsSuite. It defines no global, since it reports on all of them.

declare(strict_types=1);

namespace Tracejit\Tests\RefcountProbe;

/** The reference counts of all that a value reaches: the first few to read, and a hash of the rest. */
function counts(mixed $value): string
{
    $hash = hash_init('crc32b');
    $first = [];
    // In chunks, as the dump of a deep structure is huge.
    ob_start(static function (string $dump) use ($hash, &$first): string {
        preg_match_all('/refcount\(\K\d+/', $dump, $matches);
        hash_update($hash, implode(',', [...$matches[0], '']));
        $first = array_slice([...$first, ...$matches[0]], 0, 12);
        return '';
    }, 1 << 16);
    try {
        debug_zval_dump($value);
    } finally {
        ob_end_flush();
    }
    return '(' . implode(' ', $first) . ') #' . hash_final($hash);
}

function report(): void
{
    $path = getenv('REFCOUNT_REPORT');
    if ((error_get_last()['type'] ?? 0) & (E_ERROR | E_COMPILE_ERROR | E_USER_ERROR)) {
        file_put_contents($path, serialize(null));
        return;
    }
    set_time_limit(0);
    set_error_handler(null);
    // Uncollected garbage holds references, and the collector may run at other moments under the JIT.
    gc_collect_cycles();
    $names = array_filter(array_keys($GLOBALS), static fn (int|string $name): bool => !str_starts_with("$name", '_'));
    $counts = [];
    foreach ($names as $name) {
        $counts[$name] = counts($GLOBALS[$name]);
    }
    foreach ($names as $name) {
        try {
            unset($GLOBALS[$name]);
        } catch (\Throwable) {
            // Some programs have destructors that throw; the rest must still go.
        }
    }
    gc_collect_cycles();
    $heap = memory_get_usage();
    file_put_contents($path, serialize(['counts' => $counts, 'heap' => $heap]));
}

// Registering again at shutdown puts the report after the program's own shutdown functions.
register_shutdown_function(static fn () => register_shutdown_function(report(...)));
