<?php

declare(strict_types=1);

namespace Tracejit\Tests;

interface Suite
{
    /** @return iterable<string, \Closure(): void> tests by name; one that returns has passed */
    public function tests(Target $target): iterable;
}
