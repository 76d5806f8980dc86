<?php

declare(strict_types=1);

namespace Tracejit\Cli\Explain;

/** A node of the call tree: one function, reached through one chain of callers. */
final class Call
{
    /** It includes the callees. Only some samples have a stack, so it means something only beside another call's. */
    public float $seconds = 0.0;
    /** @var array<string, self> */
    public array $callees = [];

    /** @param string $key the function's, as Profile has it */
    public function __construct(public readonly string $key, public readonly string $name, public readonly string $file)
    {
    }

    /** Adds the stacks of one process below this call. */
    public function addStacks(Json $profile): void
    {
        $describe = static fn (Json $function): self
            => new self(Profile::keyOf($function), $function->string('name'), $function->file());
        $functions = array_map($describe, $profile->objects('stack_functions'));
        foreach ($profile->objects('stacks') as $stack) {
            $call = $this;
            $call->seconds += $seconds = $stack->float('seconds');
            foreach (array_reverse($stack->ints('functions')) as $index) {
                $function = $functions[$index] ?? throw $stack->fault('functions');
                // Direct recursion would only make the graph taller.
                if ($function->key !== $call->key) {
                    $call = $call->callees[$function->key] ??= clone $function;
                    $call->seconds += $seconds;
                }
            }
        }
    }
}
