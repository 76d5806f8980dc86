<?php

declare(strict_types=1);

namespace Tracejit\Generator\Features;

use Tracejit\Generator\Program\Feature;
use Tracejit\Generator\Program\Grammar;
use Tracejit\Generator\Program\Markup;
use Tracejit\Generator\Program\Type;

final class ControlFlow extends Feature
{
    private const TRIPS = 4;

    public function register(Grammar $grammar): void
    {
        $builder = $this->builder;
        $grammar->rule('block', 1, static fn (): string => $builder->block());
        $grammar->rule('loop', 1, fn (): string => $builder->scope->repeated(
            self::TRIPS,
            fn (): string => $this->breakable('loop'),
        ));
        $grammar->rule('case', 1, fn (): string => $this->breakable('switch'));
        $grammar->rule('counter', 1, static fn (): string => $builder->scope->counters[] = $builder->name('$k'));
        $grammar->rule('label', 1, static fn (): string => $builder->name('label'));
        $grammar->rule('few', 1, fn (): string => Markup::count($this->random->between(2, 6)));

        $grammar->add('compound', [
            'if (`bool`) {`block`}' => 8,
            'if (`when`) {`block`}' => 5,
            'if (`bool`) {`block`}<[ else {`block`}]>' => 8,
            'if (`bool`) {`block`}<[ elseif (`bool`) {`block`}]><[ else {`block`}]>' => 2,
            'for (`k=counter` = 0; `k` < `few`; `k`++) {`loop`}' => 8,
            'for (`k=counter` = $t % `3..7`; `k` `> >=` 0; `k` -= `1 1 2`) {`loop`}' => 3,
            'for (`k=counter` = 0, `n=private` = $t & 7; `k` `< <= !==` `n`; ++`k`) {`loop`}' => 2,
            // The counter ends at the limit of ints, or passes it and turns into a float.
            'for (`k=counter` = PHP_INT_MAX - 3, `n=private` = `when` ? 6 : 3; `n`-- > 0; `k`++) {`loop`}' => 1,
            '`k=counter` = 0; while (`k`++ < `few`<[ && `bool`]>) {`loop`}' => 3,
            '`k=counter` = 0; do {`loop`} while (++`k` < `few`);' => 2,
            '`k=counter` = 0; while (true) { if (++`k` > `few`) break;`loop`}' => 1,
            '`k=counter` = 0; `l=label`: `repeat` if (++`k` < `few`) goto `l`;' => 1,
            // Two ways in make the loop irreducible.
            '`k=counter` = 0; if (`bool`) goto `m=label`; `l=label`: `repeat` `m`: `repeat` if (++`k` < 3) goto `l`;' => 1,
            'switch (`selector`) {<:case 0:`case``break`:><:case 1: case `2 3`:`case``break`:><:default:`case`:>}' => 3,
            'switch (`string`) {<:case \'alpha\': case \'`a 1234`\':`case``break`:><:default:`case``break`:>'
                . '<:case \'beta\':`case`:>}' => 1,
        ]);
        $grammar->rule('repeat', 1, static fn (): string => $builder->scope->repeated(
            self::TRIPS,
            static fn (): string => $builder->block(1, 2),
        ));
        $grammar->add('break', ['<:break;:>' => 3, '' => 1]);
        $grammar->add('selector', ['`int` & 3' => 4, '$t % `3..6`' => 4, '`when` ? `odd:int` : $t & 3' => 1]);
        $grammar->addForEach([Type::Int, Type::Float, Type::String, Type::Mixed], 'TYPE', [
            '(match (`selector`) { <[0 => `TYPE`, ]><[1, 2 => `TYPE`, ]><[4 => `TYPE`, ]>default => `TYPE` })' => 1,
        ]);
        $grammar->add('int', [
            "(match (`string`) { <['alpha', 'a' => `int`, ]><['1234' => `int`, ]><['beta' => 2, ]>default => `int` })" => 1,
            '(match (true) { <[`bool` => `int`, ]>$t !== `30..200` => `int` })' => 1,
        ]);
        $grammar->rule('compound', 2, $this->jumpTarget(...));
        $grammar->rule('simple', 14, $this->jump(...));
    }

    /** @param 'loop'|'switch' $kind */
    private function breakable(string $kind): string
    {
        $scope = $this->builder->scope;
        $scope->breakable[] = $kind;
        $code = $this->builder->block(1, $kind === 'loop' ? 4 : 1);
        array_pop($scope->breakable);
        return $code;
    }

    private function jumpTarget(): string
    {
        $scope = $this->builder->scope;
        $scope->labels[] = $label = $this->builder->name('label');
        $code = $this->builder->block(2, 3);
        array_pop($scope->labels);
        return "$code$label:";
    }

    private function jump(): ?string
    {
        $scope = $this->builder->scope;
        $jumps = array_map(static fn (string $label): string => "goto $label;", $scope->labels);
        foreach (array_reverse($scope->breakable) as $index => $kind) {
            $levels = $index === 0 ? '' : ' ' . ($index + 1);
            $jumps[] = "break$levels;";
            if ($kind === 'loop') {
                $jumps[] = "continue$levels;";
            }
        }
        if ($scope->returns !== null) {
            $jumps[] = "return `{$scope->returns->value}`;";
        }
        if ($jumps === []) {
            return null;
        }
        return $this->builder->expand($this->random->pick(['if (`bool`) ', 'if (`when`) ']) . $this->random->pick($jumps));
    }
}
