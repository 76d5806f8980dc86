<?php

declare(strict_types=1);

namespace Tracejit\Generator\Features;

use Tracejit\Generator\Program\Feature;
use Tracejit\Generator\Program\Grammar;

/** Without a handler the engine prints each warning with its line, so most programs need none. */
final class ErrorHandlers extends Feature
{
    private bool $installed;

    public function register(Grammar $grammar): void
    {
        $this->installed = $grammar->emphasis > 0;
        $grammar->add('handling', [
            '' => 2,
            '<:`effect`:>' => 4,
            '<:static $seen = 0;:><:if (++$seen % `2..7` === 0) throw new \ErrorException($message);:>' => 3,
            '<:echo debug_backtrace()[1]["function"] ?? "top", error_reporting(), "\n";:>' => 2,
        ]);
        $grammar->add('int', [
            '(`when` ? $undefined : `int`)' => 1,
            '`$ints`[`when` ? 99 : 0]' => 1,
            "(`int` + (`when` ? '`1..9`up' : 1))" => 1,
            '((int) @`$map`[`anyKey`])' => 1,
            '(@`int`)' => 1,
        ]);
        $grammar->add('simple', ['if (`when`) trigger_error("at $t", `E_USER_WARNING E_USER_NOTICE`);' => 2]);
    }

    public function finish(): void
    {
        if ($this->installed) {
            $this->builder->setUp[] = $this->builder->expand('set_error_handler(function ($level, $message, $file, $line) {'
                . '<:echo "$level $message line $line\n";:>`handling`});');
        }
    }
}
