<?php

declare(strict_types=1);

namespace Tracejit\Generator\Program;

/**
 * The classes of Type::Object. All have the same members, but unrelated roots lay them out
 * differently, and share their methods through a trait.
 */
final class Hierarchy
{
    /** @var array<string, ?string> parent by class, parents first */
    public array $parents = [];
    public readonly bool $hasTrait;

    /** @var array<string, array<string, string>> by class or trait, then by name */
    private array $members = [];

    public function __construct(private readonly Random $random)
    {
        for ($i = 0, $count = $random->pick([1, 2, 2, 3, 3, 4, 7]); $i < $count; $i++) {
            $isRoot = $i === 0 || ($i === 1 && $random->chance(35));
            $this->parents["C$i"] = $isRoot ? null : 'C' . $random->between(0, $i - 1);
        }
        $this->hasTrait = count($this->roots()) > 1 || $random->chance(20);
    }

    /** @return list<string> */
    public function roots(): array
    {
        return array_keys($this->parents, null, true);
    }

    /** @return list<string> */
    public function children(): array
    {
        return array_keys(array_filter($this->parents));
    }

    public function any(): string
    {
        return $this->random->pick(array_keys($this->parents));
    }

    public function add(string $class, string $name, string $code): void
    {
        $this->members[$class][$name] ??= $code;
    }

    /** Adds a method that every class has. */
    public function share(string $name, string $code): void
    {
        $this->add($this->hasTrait ? 'Shared' : 'C0', $name, $code);
    }

    /** @return array<string, string> by name */
    public function declarations(): array
    {
        $declarations = $this->hasTrait ? ['Shared' => "trait Shared {{$this->body('Shared')}}"] : [];
        foreach ($this->parents as $class => $parent) {
            $relation = Markup::optional($parent === null ? ' implements Shape' : " extends $parent");
            $use = $this->hasTrait && $parent === null ? Markup::statement('use Shared;') : '';
            $final = !in_array($class, $this->parents, true) && $this->random->chance(30) ? 'final ' : '';
            $declarations[$class] = "{$final}class $class$relation {{$use}{$this->body($class)}}";
        }
        return $declarations;
    }

    private function body(string $class): string
    {
        $members = $this->random->shuffled(array_values($this->members[$class] ?? []));
        return implode('', array_map(Markup::statement(...), $members));
    }
}
