<?php

// Declarations for IDEs and static analysers. The extension defines the functions, so never include this file.

/**
 * Whether the JIT is on, and what it has done in this process since that began.
 *
 * An opline is one instruction of PHP's bytecode. `declined` counts those that were compiled as calls to the engine's
 * handler, by the reasons that docs/ini.md lists.
 * `compiled_oplines` and `engine_calls` need `tracejit.count_oplines`, and appear once some code has got hot.
 * `profile` needs `tracejit.stats_file`. `pool` is about all the workers that share code with this one.
 *
 * @phpstan-impure
 * @return array{
 *     enabled: bool,
 *     disabled_reason: ?string,
 *     cache_problem: ?string,
 *     traces_compiled: int,
 *     regions_entered: int,
 *     exits_taken: int,
 *     code_bytes: int,
 *     internal_errors: int,
 *     invalidations: int,
 *     evictions: int,
 *     lasting_regions: int,
 *     restored_functions: int,
 *     compiled_oplines?: int,
 *     compile_seconds: float,
 *     not_compiled: array<string, int>,
 *     declined: array<string, int>,
 *     exits: array<string, int>,
 *     engine_calls?: array<string, int>,
 *     passes: list<string>,
 *     pool: array{
 *         shared: bool,
 *         problem: ?string,
 *         workers: int,
 *         requests: int,
 *         generations: int,
 *         regions: int,
 *         compilations: int,
 *         code_bytes: int,
 *         memory_bytes: int,
 *         queue: int,
 *         compile_seconds: float,
 *         exits: int,
 *         errors: int,
 *     },
 *     profile?: array<string, array>,
 * }
 */
function tracejit_status(): array
{
}

/**
 * The figures of `tracejit_status()['pool']`, in Prometheus's text format.
 *
 * @phpstan-impure
 */
function tracejit_metrics(): string
{
}
