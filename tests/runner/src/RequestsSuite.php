<?php

declare(strict_types=1);

namespace Tracejit\Tests;

/** One process serves many requests, between which code and bindings change. */
final class RequestsSuite implements Suite
{
    public function tests(Target $target): iterable
    {
        $cgi = $target->cgi();
        if ($cgi === null) {
            yield 'all' => static fn () => throw new Skipped("there is no php-cgi beside {$target->php->binary()}");
            return;
        }
        foreach (Programs::in($target, 'requests') as $path) {
            $comparison = new Comparison($cgi, [...Programs::options($target, $path), '-q', '-T', '20', $path]);
            yield from $comparison->tests(basename($path), Mode::cases());
        }
    }
}
