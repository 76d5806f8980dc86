<?php

declare(strict_types=1);

namespace Tracejit\Generator\Features;

use Tracejit\Generator\Program\Feature;
use Tracejit\Generator\Program\Grammar;
use Tracejit\Generator\Program\Markup;

/** Shows values with serialize(), which is exact, follows cycles, and shows identity but no ids. */
final class Output extends Feature
{
    public function register(Grammar $grammar): void
    {
        $grammar->rule('state', 1, $this->state(...));
        // Printing on every pass shows the most, but it also forces every value into memory.
        $grammar->add('sample', [
            '`state`' => 2,
            '<:if ($t % `3..11` === 0) {`state`}:>' => 5,
            '<:if ($t > `30..55`) {`state`}:>' => 2,
            '<:if (`when`) {`state`}:>' => 2,
        ]);
        $grammar->add('report', [
            '<:echo get_class($e), " ", $e->getMessage(), " line ", $e->getLine(), "\n";:>' => 4,
            '<:echo $e->getMessage(), " line ", $e->getLine(), "\n", $e->getTraceAsString(), "\n";:>' => 1,
        ]);
        $grammar->add('simple', [
            'echo `int`, " ";' => 3, 'echo serialize(`mixed`);' => 3, 'if (`when`) echo serialize(`mixed`);' => 2,
            '`v=private` = `string` . "#" . `int`; `private` = `v`;'
                . ' foreach ([`v` => 1] as `k=private` => `private`) debug_zval_dump(`k`);' => 1,
            '`v=private` = `string` . "#" . `int`; array_map(fn ($x) => debug_zval_dump($x), [`v`, `v`]);' => 1,
            'ob_start(); try { echo `scalar`, `string`; } finally { ob_end_flush(); }' => 1,
        ]);
    }

    private function state(): string
    {
        $names = array_keys($this->builder->scope->variables);
        $list = implode('', array_map(static fn (string $name): string => Markup::optional("$name ?? null, "), $names));
        return Markup::statement("echo serialize([$list]), \"\\n\";");
    }
}
