<?php

declare(strict_types=1);

use function Tracejit\Cli\autoload;

require __DIR__ . '/../../cli/src/autoload.php';

autoload('Tracejit\Generator', __DIR__);
autoload('Tracejit\Tests', __DIR__ . '/../runner/src');
