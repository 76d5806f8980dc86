<?php

declare(strict_types=1);

namespace Tracejit\Generator\Features;

use Tracejit\Generator\Program\Feature;
use Tracejit\Generator\Program\Grammar;

final class Exceptions extends Feature
{
    public function register(Grammar $grammar): void
    {
        $this->declaration('Failure', 'class Failure extends \RuntimeException {}');
        $this->declaration('check', 'function check($value, $fail) {'
            . '<:if ($fail) throw new `Failure`("check");:><:return $value;:>}');
        $grammar->add('throw', ['throw new `Failure`("at $t")' => 3, 'throw new \LogicException("at $t")' => 1]);
        $grammar->rule('finally', 1, $this->finally(...));

        $grammar->add('simple', ['if (`when`) `throw`;' => 3]);
        $grammar->add('int', ['`check`(`int`, `when`)' => 2, '(`when` ? `throw` : `int`)' => 1]);
        $grammar->add('string', ['`check`(`string`, `when`)' => 1]);
        $grammar->add('compound', [
            'try {`block`<:if (`bool`) `throw`;:>`block`} catch (`Failure` | \LogicException $e) {'
                . '<:echo $e->getLine();:>`block`}' => 4,
            'try {`block`} catch (\Throwable $e) {`report`}<[ finally {`finally`}]>' => 3,
            'try {`block`<:if (`when`) `throw`;:>} finally {`finally`}' => 4,
            'try {`block`} catch (\TypeError | \ArithmeticError) {`block`}<[ catch (\Exception $e) {'
                . '<:throw new `Failure`("again", 0, $e);:>}]>' => 2,
        ]);
    }

    /** PHP refuses to compile a jump out of `finally`. */
    private function finally(): string
    {
        $scope = $this->builder->scope;
        $outside = [$scope->breakable, $scope->labels];
        $scope->breakable = $scope->labels = [];
        $code = $this->builder->block(1, 2);
        [$scope->breakable, $scope->labels] = $outside;
        return $code;
    }
}
