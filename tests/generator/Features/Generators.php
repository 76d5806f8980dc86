<?php

declare(strict_types=1);

namespace Tracejit\Generator\Features;

use Tracejit\Generator\Program\Feature;
use Tracejit\Generator\Program\Grammar;
use Tracejit\Generator\Program\Routine;
use Tracejit\Generator\Program\Scope;
use Tracejit\Generator\Program\Type;

/** Generators and fibers. They suspend only where these templates say, so their length is known. */
final class Generators extends Feature
{
    /** @var list<Routine> */
    private array $generators = [];

    public function register(Grammar $grammar): void
    {
        $grammar->add('yield', [
            '<:yield `int`;:>' => 5,
            '<:yield `int` => `int`;:>' => 2,
            '<:if (`bool`) yield `int`;:>' => 2,
            '<:`$int` ^= (int) yield `int`;:>' => 2,
            // A temporary, and then a half-built call, are live across the suspension.
            '<:`$int` = (`int` + 1) + (yield `int`);:>' => 1,
            '<:`$int` = max(`int`, yield `int`, 0);:>' => 1,
        ]);
        $consumers = [
            'foreach (CALL as `new:int`) {`loop`}' => 6,
            'foreach (CALL as `new:int` => `new:int`) {<:if (`bool`) break;:>`loop`}' => 3,
            'for (`g=private` = CALL; `g`->valid(); `g`->send(`int`)) {<:`@int` ^= `g`->current();:>`loop`}'
                . '<:if (!`g`->valid()) `@int` = `g`->getReturn();:>' => 3,
            '`g=private` = CALL;<:`@int` = `g`->current() ?? 0;:>`block`'
                . '<:if (`when`) `g`->throw(new \Exception("thrown in"));:>'
                . '<:`g`->next();:>unset(`g`);' => 2,
            '`@ints` = array_slice([...CALL, 1, 2, 3, 4], 0, 6);' => 1,
        ];
        foreach ($consumers as $template => $weight) {
            $grammar->rule('compound', 2 * $weight, function () use ($template): ?string {
                $call = $this->call();
                return $call === null ? null : $this->builder->expand(str_replace('CALL', $call, $template));
            });
        }

        $this->declaration('endless', 'function endless($x) { while (true) $x = ($x * 3 + (yield $x) + 1) % 1009; }');
        $this->fixture('stream', '`endless`(`0..9`)');
        $grammar->add('int', ['`stream`->send(`int` & 255)' => 2]);
        $this->declaration('pause', 'function pause($x) {<:return \Fiber::suspend($x) + 1;:>}');
        $grammar->rule('compound', 2, $this->fiber(...));
    }

    private function call(): ?string
    {
        $generator = Routine::find($this->builder, $this->generators, Type::Int, $this->declare(...));
        return $generator === null ? null : $generator->name . $generator->arguments();
    }

    private function declare(): Routine
    {
        $builder = $this->builder;
        $generator = new Routine($builder, $builder->name('generate'), Type::Int);
        $scope = $generator->scope();
        $template = '<:for (`k=counter` = 0; `k` < `few`; `k`++) {`yield``repeat`}:>';
        if ($this->random->chance(30)) {
            $inner = $builder->within($scope, fn (): string => $this->call() ?? $builder->expand('`ints`'));
            $template = "<:`\$int` = (int) yield from $inner;:>$template";
        }
        if ($this->random->chance(35)) {
            $template = "<:try {{$template}} finally {<:echo 'closed ', serialize(`\$int` ?? null);:>}:>";
        }
        $body = $generator->body($scope, "$template<:return `int`;:>");
        $builder->declarations[$generator->name] = "function $generator->name{$generator->parameters()} {{$body}}";
        return $this->generators[] = $generator;
    }

    private function fiber(): string
    {
        $builder = $this->builder;
        $scope = new Scope(min(40, $builder->scope->room()), $builder->scope);
        $body = $builder->within($scope, static fn (): string => $builder->expand(
            '<:for (`k=counter` = 0; `k` < `few`; `k`++) {`repeat`<:`$int` = `int` + `pause`(`int`);:>}:>',
        ));
        $builder->scope->spend($scope->cost);
        $use = $scope->captures === [] ? '' : '<[ use (' . implode(', ', $scope->captures) . ')]>';
        // Only on some passes, because each fiber maps a stack. The `finally` ends a fiber that an exception leaves
        // suspended: if unwinding freed it after an object with a destructor, the engine would miss the caller's `catch`.
        return $builder->expand("if (\$t % 4 === 0) {<:`f=private` = new \\Fiber(function (\$t)$use {{$scope->prologue()}$body});:>"
            . '<:try {<:`@int` = `f`->start($t) ?? 0;:>'
            . '<:while (!`f`->isTerminated()) `@int` ^= `f`->resume(`argument:int`);:>} finally {<:unset(`f`);:>}:>}');
    }
}
