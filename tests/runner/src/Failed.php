<?php

declare(strict_types=1);

namespace Tracejit\Tests;

/** Ends a test as failed. */
final class Failed extends \Exception
{
}
