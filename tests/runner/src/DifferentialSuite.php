<?php

declare(strict_types=1);

namespace Tracejit\Tests;

/** Every test program does in every mode what it does on the interpreter. */
final class DifferentialSuite implements Suite
{
    public function tests(Target $target): iterable
    {
        $neverCompiled = Exemptions::read(dirname(__DIR__, 2) . '/never-compiled.txt');
        foreach (Programs::in($target, 'hazards', 'programs') as $name => $path) {
            $comparison = new Comparison($target, [...Programs::options($target, $path), $path]);
            yield from $comparison->tests($name, Mode::cases(), !isset($neverCompiled[$name]));
        }
    }
}
