<?php

declare(strict_types=1);

namespace Tracejit\Generator\Features;

use Tracejit\Generator\Program\Feature;
use Tracejit\Generator\Program\Grammar;

/**
 * Ends a program by reaching a small memory limit in hot code, and then runs that code again in a shutdown function.
 * The error's line and figures may differ, so only its kind is printed.
 */
final class MemoryLimit extends Feature
{
    private const PERCENT_FOR_EACH_EMPHASIS = 8;
    /** Far beyond the limit. `USE_ZEND_ALLOC=0` has neither a limit nor a figure, so the loop is short there. */
    private const ROUNDS = 'memory_get_usage() > 0 ? 5_000_000 : 1000';
    /** The engine discards output buffers at the limit, which makes room for the shutdown function to start. */
    private const RESERVE = 'ob_start(null, 4 << 20);';

    private bool $isWanted;

    public function register(Grammar $grammar): void
    {
        $this->isWanted = $this->random->chance(self::PERCENT_FOR_EACH_EMPHASIS * $grammar->emphasis);
        $grammar->add('hoarded', [
            '[$t, $t + 0.5]' => 2,
            '["at" => $t]' => 1,
            'str_repeat("x", `100..300` + ($t & 7))' => 1,
            '"a string that is too long for the smallest of the bins: $t"' => 1,
            'new `Wrapper`([$t])' => 2,
            'fn () => $t' => 1,
            '(function ($t) { yield $t; })($t)' => 1,
            '`ring`' => 2,
        ]);
        $grammar->add('hoarding', [
            '$hoard[] = `hoarded`;' => 3,
            '$hoard["key $t"] = `hoarded`;' => 1,
            '$hoard[$t >> 5][] = `hoarded`;' => 2,
            '$hoard[$t >> 5] = new `Wrapper`([$hoard[$t >> 5] ?? null, `hoarded`]);' => 1,
            // One long string would take quadratic time under the sanitizers, which copy it whenever it grows.
            '$hoard[$t >> 6] ??= ""; $hoard[$t >> 6] .= str_repeat("x", `100..300`);' => 1,
        ]);
        $grammar->add('hoarder', [
            'HOARD;' => 4,
            '(new \Fiber(fn () => HOARD))->start();' => 1,
            'foreach ((function () { yield HOARD; })() as $each);' => 1,
            'array_map(fn () => HOARD, [1]);' => 1,
        ]);
    }

    public function finish(): void
    {
        if (!$this->isWanted) {
            return;
        }
        $loops = $this->random->chance(80);
        // The backtrace of a deep recursion may use up the room that the shutdown function needs.
        $backtraces = $loops ? '' : "ini_set('fatal_error_backtraces', '0');";
        $hoard = $this->declareFresh('hoard', $loops
            ? 'function NAME($rounds) {<:for ($hoard = [], $t = 0; $t < $rounds; $t++) {<:`hoarding`:>}:>return $t;}'
            : 'function NAME($t) {<:$kept = `hoarded`;:><:return $t > 0 ? NAME($t - 1) + 1 : 0;:>}');
        $hoarder = str_replace('HOARD', "$hoard(" . self::ROUNDS . ')', $this->builder->expand('`hoarder`'));
        $reserve = self::RESERVE;
        $this->builder->finalChecks[] = $this->builder->expand(<<<PHP
            register_shutdown_function(function () {
                ini_set('memory_limit', '-1');
                echo (int) str_starts_with(error_get_last()['message'] ?? '', 'Allowed memory size'), "\\n";
                <:echo $hoard(100), "\\n";:>
                ob_start(fn () => '');
                exit(0);
            });
            <:gc_enable();:>
            error_reporting(0);
            $backtraces
            $reserve
            ini_set('memory_limit', (string) (memory_get_usage(true) + (`1..3` << 20)));
            $hoarder
            PHP);
    }
}
