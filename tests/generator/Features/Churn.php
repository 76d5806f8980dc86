<?php

declare(strict_types=1);

namespace Tracejit\Generator\Features;

use Tracejit\Generator\Program\Feature;
use Tracejit\Generator\Program\Grammar;

/**
 * Ends a program with a loop that drops enough cycles for automatic collections, and prints the peaks of memory in its
 * first third and in the rest. They are level unless cycles are lost or the collector does not run.
 */
final class Churn extends Feature
{
    /** Each round leaves a root, and the engine collects at 10,001 of them. */
    private const FIRST_ROUNDS = 10_500;
    /** The loop takes as long as the rest of a program. */
    private const PERCENT_FOR_EACH_EMPHASIS = 12;

    private bool $isWanted;

    public function register(Grammar $grammar): void
    {
        $this->isWanted = $this->random->chance(self::PERCENT_FOR_EACH_EMPHASIS * $grammar->emphasis);
        // These roots are freed without a collection, which leaves gaps in the collector's buffer.
        $grammar->add('passingRoot', [
            '`v=private` = new `Link`; $box->link = `v`; `v` = null; $box->link = null;' => 3,
            '`v=private` = [$t, $box]; `w=private` = `v`; `v` = null; `w` = null;' => 1,
            '`v=private` = new `Link`; `w=private` = [`v`]; unset(`v`, `w`);' => 1,
            '$box->link = new `Link`; `ignore`($box->link);' => 1,
        ]);
    }

    public function finish(): void
    {
        if (!$this->isWanted) {
            return;
        }
        $others = $this->random->pick(['', '', '<:`passingRoot`:>', '<:`passingRoot`:>', '<:`ringDrop`:>']);
        // The shrinker may not lower the rounds, or memory would grow only because no collection was due yet.
        $round = "$others<:`ringDrop`:>";
        if ($this->random->chance(40)) {
            $round = $this->declareFresh('round', "function NAME(\$t, \$box) {\n$round\n}") . '($t, $box);';
        }
        $churn = $this->declareFresh('churn', 'function NAME($rounds) {'
            . "\nmemory_reset_peak_usage();\nfor (\$box = new `Link`, \$t = 0; \$t < \$rounds; \$t++) {\n$round\n}"
            . "\nreturn memory_get_peak_usage();\n}");
        [$first, $rest] = [self::FIRST_ROUNDS, 2 * self::FIRST_ROUNDS];
        $this->builder->finalChecks[] = "ini_set('memory_limit', '512M');\ngc_enable();\n\$heap = memory_get_usage();\n"
            . "printf(\"\\npeaks %d %d\\n\", $churn($first) - \$heap, $churn($rest) - \$heap);";
    }
}
