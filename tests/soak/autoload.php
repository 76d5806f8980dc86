<?php

declare(strict_types=1);

use function Tracejit\Cli\autoload;

require_once __DIR__ . '/../runner/autoload.php';

autoload('Tracejit\Soak', __DIR__ . '/src');
