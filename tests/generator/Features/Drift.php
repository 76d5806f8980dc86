<?php

declare(strict_types=1);

namespace Tracejit\Generator\Features;

use Tracejit\Generator\Program\Feature;
use Tracejit\Generator\Program\Grammar;
use Tracejit\Generator\Program\Markup;
use Tracejit\Generator\Program\Type;

/** What makes a warm program leave its recorded paths. */
final class Drift extends Feature
{
    public function register(Grammar $grammar): void
    {
        // False for the first 24 passes, which is longer than any threshold that the runner sets.
        $grammar->add('when', [
            '($t === `24..59`)' => 4,
            '($t > `35..58`)' => 2,
            '($t % `29..37` === `24..28`)' => 3,
            '($t > `24..45` && $t % `2..9` === 1)' => 3,
        ]);
        $grammar->add('odd', [
            '`null true false [] [1]`' => 5, '`edgeString`' => 3, '`edgeFloat`' => 2, '`edgeInt`' => 2,
            '(new \stdClass)' => 1,
        ]);
        $grammar->add('odd:int', [
            '`0..9`.0' => 4, '`#float`' => 2, "'`0..99`'" => 3, '`edgeInt`' => 4, '`null true`' => 2, '`odd`' => 2,
        ]);
        $grammar->add('odd:float', ['`#int`' => 6, '`edgeFloat`' => 4, "'1.5'" => 1, '`odd`' => 1]);
        $grammar->add('odd:string', ['`#int`' => 3, '`edgeString`' => 4, '`#float`' => 1, '`odd`' => 1]);
        $grammar->addForEach([Type::Ints, Type::Floats, Type::Map], 'odd:TYPE', [
            '[`odd:int`, `odd:int`, `#int`, `odd:float`]' => 4,
            "[2 => 1, 'a' => 2.5, 0 => 3, 1 => 4, 'b' => '5', 3 => 6, 'key' => 7]" => 4,
            '[0 => 1, 1 => 2, 3 => 4]' => 2,
            '`odd`' => 1,
        ]);
        $grammar->addForEach([Type::Bool, Type::Mixed, Type::Grid, Type::Object, Type::Pool], 'odd:TYPE', ['`odd`' => 1]);

        $drift = $this->random->pick([0, 1, 1, 2, 4]);
        $grammar->addForEach(Type::cases(), 'argument:TYPE', ['`TYPE`' => 30, '(`when` ? `odd:TYPE` : `TYPE`)' => $drift]);
        $grammar->addForEach([Type::Int, Type::Float, Type::String], 'TYPE', ['(`when` ? `odd:TYPE` : `TYPE`)' => $drift >> 1]);
        $grammar->rule('simple', 3 * $drift, $this->change(...));
        $grammar->rule('recover', 1, $this->recover(...));
    }

    private function change(): string
    {
        $type = Type::any($this->random)->value;
        return $this->builder->expand($this->random->pick([
            "if (`when`) `@$type` = `odd:$type`;",
            "if (`when`) `a=\$$type` = `odd:$type`; elseif (\$t % `3..8` === 0) `a` = `#$type`;",
            "`@$type` = `when` ? `odd:$type` : `$type`;",
            "if (\$t === `24..59`) unset(`a=\$$type`); elseif (\$t % 4 === 0) `a` ??= `#$type`;",
        ]));
    }

    /** Resets the variables after an exception, or one bad value would end every later pass too. */
    private function recover(): string
    {
        $code = '';
        foreach ($this->builder->scope->variables as $name => $type) {
            $code .= Markup::optional($this->builder->expand("$name = `#$type->value`; "));
        }
        // The reset can throw too: through a typed reference, or from a destructor.
        return Markup::statement("try { $code} catch (\\Throwable) {}");
    }
}
