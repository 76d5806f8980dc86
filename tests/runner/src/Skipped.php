<?php

declare(strict_types=1);

namespace Tracejit\Tests;

/** Ends a test that cannot run here. */
final class Skipped extends \Exception
{
}
