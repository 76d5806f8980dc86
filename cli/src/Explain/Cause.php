<?php

declare(strict_types=1);

namespace Tracejit\Cli\Explain;

/** Looks for one way of losing time, and claims that time from the lines. */
interface Cause
{
    /** @return iterable<Finding> */
    public function find(Profile $profile): iterable;
}
