<?php

declare(strict_types=1);

namespace Tracejit\Cli\Explain;

use Tracejit\Cli\Explain\Causes\EngineHandlers;
use Tracejit\Cli\Explain\Causes\NotCompiled;

/** A row in the table of the dearest functions. */
final class FunctionSummary
{
    private const NEGLIGIBLE_SHARE = 0.1;
    private const MANY_EXITS = 200;

    /** Its own time, with that of the built-in functions that it calls. */
    public readonly float $seconds;
    /**
     * Of the time that depends on who runs the code, the share in compiled code. Built-ins, allocation and loading
     * cost the same either way. It is null if there is no such time.
     */
    public readonly ?float $compiledShare;
    /** Why the rest is not compiled, and where the time goes if that is not PHP code. It may be empty. */
    public readonly string $remark;

    public function __construct(
        public readonly FunctionProfile $function,
        public readonly Line $hottestLine,
        bool $wasOff,
    ) {
        $this->seconds = $function->seconds();
        $compiled = $function->seconds(...Report::GROUPS['compiled']);
        $executing = $compiled + $function->seconds('handler', 'interpreter', 'exit');
        $this->compiledShare = $executing > 0 ? $compiled / $executing : null;
        $hasRest = $executing - $compiled > self::NEGLIGIBLE_SHARE * $this->seconds;
        $this->remark = implode('; ', array_filter([
            $hasRest && $wasOff ? 'tracejit was off' : null,
            $hasRest && !$wasOff ? $this->whyNotCompiled($compiled) : null,
            $executing < $this->seconds / 2 ? $this->otherWork() : null,
        ]));
    }

    private function whyNotCompiled(float $compiled): string
    {
        $function = $this->function;
        $line = Line::hottest($function->lines, 'handler');
        if ($line !== null && $function->seconds('handler') > $function->seconds('interpreter', 'exit')) {
            $opcode = (string) array_key_first($line->details('handler'));
            $reason = EngineHandlers::reasonInWords($line, $opcode);
            return "line $line->number calls the engine's handler for `$opcode`" . ($reason ? ", since $reason" : '');
        }
        foreach ($function->linesWith('not_compiled') as $line) {
            return NotCompiled::reasonInWords($line->facts('not_compiled')[0]->subject);
        }
        $line = Line::withMostExits($function->lines, 1)[0] ?? null;
        if ($line !== null && $line->exitCount() >= self::MANY_EXITS) {
            return "line $line->number leaves compiled code " . Words::count($line->exitCount(), 'time') . ', because '
                . ExitKinds::reason($line->commonestExit());
        }
        return $compiled > 0 ? 'the rest is warm-up, or rare paths' : 'it runs too little to repay compiling';
    }

    private function otherWork(): string
    {
        $groups = array_diff_key(Report::GROUPS, array_flip(['compiled', 'handlers', 'interpreter']));
        $seconds = array_map(fn (array $activities): float => $this->function->seconds(...$activities), $groups);
        arsort($seconds);
        $group = array_key_first($seconds) ?? 'other';
        $builtin = array_key_first(Line::hottest($this->function->lines, 'builtin')?->details('builtin') ?? []);
        return 'most time is in '
            . ($group === 'builtins' ? "built-ins, such as `$builtin`" : Report::GROUP_TITLES[$group]);
    }
}
