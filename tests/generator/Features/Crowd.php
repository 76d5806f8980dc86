<?php

declare(strict_types=1);

namespace Tracejit\Generator\Features;

use Tracejit\Generator\Program\Feature;
use Tracejit\Generator\Program\Grammar;
use Tracejit\Generator\Program\Markup;
use Tracejit\Generator\Program\Unit;

/**
 * Up to thousands of classes, each with a function and a constant of its own. They overflow the sites that test for a
 * few classes, collide in the class cache, and make thousands of bindings. Another request gives each another shape.
 */
final class Crowd extends Feature
{
    private const PERCENT = 35;
    private const SIZES = [12, 12, 40, 40, 150, 150, 600, 1500, 4000];
    /** In a shape, the N of `_N` stands for the number of the class. */
    private const SHAPES = <<<'PHP'
        function crowd(array $shapes) {
            for ($code = '', $i = 0; $i < CROWD; $i++) $code .= str_replace('_N', "_$i", $shapes[$i % count($shapes)]);
            return $code;
        }
        function member($number) { return 'App\Member_' . $number % CROWD; }
        PHP;
    private const SHAPE = 'class Member_N HEAD function own($x) { return `ownUse`; } }'
        . ' function helper_N`functionVariant` define("App\\\\OWN_N", `constantValue`);';

    public function register(Grammar $grammar): void
    {
        if (!$this->random->chance(self::PERCENT)) {
            return;
        }
        $grammar->add('ownUse', [
            'helper_N($x) + OWN_N' => 2, 'Member_N::STEP + Member_N::$total' => 1, '(new Member_N($x))->value' => 1,
        ]);
        $grammar->add('memberUse', [
            '$member->value' => 2,
            '$member->weigh($i)' => 2,
            '$member->own($i)' => 2,
            '$member::STEP' => 1,
            '$class::scale($i)' => 1,
            '($member->value = $i & 7)' => 1,
            '(int) ($member instanceof `anyType`)' => 1,
        ]);
        $grammar->rule('changingClass', 3, function (): string {
            $this->declare();
            return $this->builder->expand('(member(`Site`::$request * `1..200` + ($t ?? 0) * `1..40`))');
        });
    }

    private function declare(): void
    {
        $builder = $this->builder;
        if (isset($builder->declarations['crowd'])) {
            return;
        }
        $size = Markup::count($this->random->pick(self::SIZES));
        // The sanitizers, which run without the engine's allocator, would take minutes over thousands.
        $most = "getenv('USE_ZEND_ALLOC') === '0' ? 150 : PHP_INT_MAX";
        $builder->declarations['crowd'] = "define('App\\CROWD', min($size, $most));\n" . self::SHAPES;
        $parent = $builder->expand('`changingParent`');
        $variants = [];
        for ($left = $this->random->between(1, 3); $left > 0; $left--) {
            $variants[] = "crowd([{$this->shapes($parent)}])";
        }
        (new Unit($builder, $variants))->loadAtStart();
        $visit = $this->declareFresh('visit', 'function NAME() {'
            . '<:for ($t = $sum = 0; $t < 2 * CROWD; $t++) {<:$i = $t;:><:$class = member($i);:>'
            . '<:try {<:$member = new $class($i);:>' . str_repeat('<:$sum += `memberUse`;:>', 3)
            . '} catch (\Throwable $e) {<:$sum += strlen($e->getMessage());:>}:>}:><:return $sum;:>}');
        // A visit may compile thousands of functions, so a long run makes one only at its start and its end.
        $builder->setUp[] = "if (Site::\$request < 7 || Site::\$request > 52) echo serialize(@$visit()), \"\\n\";";
    }

    private function shapes(string $parent): string
    {
        $shapes = '';
        for ($left = $this->random->between(1, 3); $left > 0; $left--) {
            $head = $this->random->chance(70) ? "extends $parent {`childMembers`" : '{`classMembers`';
            $shape = $this->builder->expand(str_replace('HEAD', $head, self::SHAPE));
            $shapes .= Markup::statement(Unit::quote($shape) . ',');
        }
        return $shapes;
    }
}
