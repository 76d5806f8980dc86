<?php

declare(strict_types=1);

namespace Tracejit\Generator\Features;

use Tracejit\Generator\Program\Feature;
use Tracejit\Generator\Program\Grammar;
use Tracejit\Generator\Program\Type;

/** Code that looks at frames, whose variables compiled code would rather keep in registers. */
final class Frames extends Feature
{
    public function register(Grammar $grammar): void
    {
        $builder = $this->builder;
        $this->declaration('trace', 'function trace() {<:foreach (debug_backtrace() as $frame) {'
            . '<:echo $frame["function"], " ", $frame["line"] ?? 0, " ", $frame["class"] ?? "", "\n";:>'
            . '<:foreach ($frame["args"] ?? [] as $argument) echo is_scalar($argument) ? serialize($argument) : get_debug_type($argument);:>'
            . '}:><:return 1;:>}');
        $this->declaration('extras', 'function extras($first) {<:$first++;:>'
            . '<:return array_sum(func_get_args()) + func_num_args();:>}');
        foreach ([Type::Int, Type::Float, Type::String, Type::Ints] as $type) {
            $grammar->rule("name:$type->value", 1, static fn (): string => substr($builder->expand("`\$$type->value`"), 1));
        }

        $grammar->add('int', ['(`when` ? `trace`() : `int`)' => 2, '`extras`(`int`, `int`<[, `int`]>)' => 1]);
        $grammar->add('simple', [
            'if (`when`) `trace`();' => 3,
            'if (`when`) debug_print_backtrace();' => 1,
            "if (`bool`) echo serialize(compact('`name:int`', '`name:float`', '`name:string`'));" => 2,
            "if (`when`) extract(['`name:int`' => `argument:int`, '`name:ints`' => `ints`]);" => 2,
            "`v=private` = `bool` ? '`name:int`' : '`name:int`'; \$`v` ^= `int`;" => 2,
            "if (`when`) echo serialize(get_defined_vars()['`name:float`'] ?? null);" => 1,
            "if (`when`) eval('`\$int` `+= ^= =` `\$int` + `0..9`;');" => 1,
            "if (`when`) `@int` = eval('for (\$j = \$r = 0; \$j < 25; \$j++) \$r += `\$int` ^ \$j; return \$r + ' . \$t . ';');" => 1,
        ]);
        $this->fixture('evaluated', "eval('return fn (\$x) => \$x `+ - ^ *` `1..9`;')");
        $grammar->add('int', ['`evaluated`(`int`)' => 1]);
        $grammar->rule('simple', 4, static fn (): ?string => $builder->scope->returns === null
            ? null
            : $builder->expand('if (`bool`) echo serialize(`func_get_args func_get_args func_num_args`());'));
    }
}
