<?php

declare(strict_types=1);

namespace Tracejit\Tests;

/** The tests in tests/features, which Context describes. */
final class FeaturesSuite implements Suite
{
    public function tests(Target $target): iterable
    {
        foreach (Programs::in($target, 'features') as $path) {
            try {
                $tests = self::load($path);
            } catch (\Throwable $error) {
                yield basename($path) => static fn () => throw $error;
                continue;
            }
            foreach ($tests as $name => $test) {
                yield basename($path, '.php') . ": $name" => static fn () => Context::perform($test, $target);
            }
        }
    }

    /** @return array<string, \Closure(Context): void> */
    private static function load(string $path): array
    {
        $tests = require $path;
        return is_array($tests) && $tests ? $tests : throw new Failed('it must return an array of name => closure');
    }
}
