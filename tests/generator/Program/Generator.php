<?php

declare(strict_types=1);

namespace Tracejit\Generator\Program;

use Tracejit\Generator\Features;

/** Turns a seed into a program: declarations, a few hot loops, and the checks for leaks. */
final class Generator
{
    /** In every program. */
    private const CORE = [
        Features\Values::class,
        Features\Arithmetic::class,
        Features\Comparisons::class,
        Features\Assignments::class,
        Features\Drift::class,
        Features\ControlFlow::class,
        Features\Output::class,
        Features\Survivors::class,
        Features\Rings::class,
    ];

    /**
     * Each program stresses a few of these and leaves out the rest. With all of them at once, no
     * loop would be plain enough for the optimiser, and no two rare things would meet.
     */
    private const OPTIONAL = [
        Features\Arrays::class,
        Features\Iteration::class,
        Features\Strings::class,
        Features\Builtins::class,
        Features\References::class,
        Features\Functions::class,
        Features\Frames::class,
        Features\Closures::class,
        Features\Classes::class,
        Features\Objects::class,
        Features\ShortLived::class,
        Features\Overloading::class,
        Features\Enums::class,
        Features\Generators::class,
        Features\Exceptions::class,
        Features\Destructors::class,
        Features\ErrorHandlers::class,
        Features\RecentSyntax::class,
        Features\LazyObjects::class,
        Features\WeakReferences::class,
        Features\Cycles::class,
        Features\Abandoned::class,
        Features\SmallStacks::class,
        Features\Churn::class,
        // Last, because its part of a program ends in a fatal error.
        Features\MemoryLimit::class,
    ];

    /** In every program that spans requests. */
    private const REQUESTS = [
        Features\Requests::class,
        Features\ChangingNames::class,
        Features\ChangingClasses::class,
        Features\Crowd::class,
    ];

    /** Destructors fall silent at DONE, since their order within one collection may differ. */
    private const HEAP_CHECK = <<<'PHP'
        define('DONE', true);
        foreach (array_keys($GLOBALS) as $name) if ($name !== 'heap') unset($GLOBALS[$name]);
        while (gc_collect_cycles());
        echo "\nheap growth ", memory_get_usage() - $heap, "\n";
        PHP;

    /** @return string the program as Markup */
    public static function generate(int $seed, int $phpVersion, bool $spansRequests = false): string
    {
        $random = new Random($seed, 'program');
        $builder = new Builder($random, $phpVersion);
        $features = self::features($builder, $spansRequests ? [...self::CORE, ...self::REQUESTS] : self::CORE);

        $body = '';
        $loops = $random->between(1, 3);
        $statements = $spansRequests ? $random->between(9, 24) : $random->between(18, 46);
        for ($i = 0; $i < $loops; $i++) {
            $builder->budget = intdiv($statements, $loops);
            $body .= (new HotLoop($builder))->write();
        }
        $body .= $builder->expand('`state`');
        foreach ($features as $feature) {
            $feature->finish();
        }

        $setUp = self::statements($builder->setUp);
        $body = $builder->expand("<:try {{$builder->top->prologue()}$setUp$body} catch (\\Throwable \$last) {"
            . '<:echo $last->getMessage(), $last->getLine();:>}:>');
        return ($random->chance(25) ? Markup::statement('declare(strict_types=1);') : '')
            . ($random->chance(35) || $spansRequests ? Markup::statement('namespace App;') : '')
            . self::statements($builder->declarations)
            . Markup::statement(
                "\$heap = memory_get_usage();$body" . self::HEAP_CHECK . self::statements($builder->finalChecks),
            );
    }

    /**
     * @param list<class-string<Feature>> $core
     * @return list<Feature>
     */
    private static function features(Builder $builder, array $core): array
    {
        $features = [];
        $share = $builder->random->pick([15, 30, 30, 45, 70]);
        foreach ([...$core, ...self::OPTIONAL] as $class) {
            $builder->grammar->emphasis = match (true) {
                in_array($class, $core, true) => 1,
                $builder->random->chance($share) => $builder->random->between(1, 3),
                default => 0,
            };
            $features[] = $feature = new $class($builder);
            $feature->register($builder->grammar);
        }
        return $features;
    }

    /** @param array<string> $codes */
    private static function statements(array $codes): string
    {
        return implode('', array_map(Markup::statement(...), $codes));
    }
}
