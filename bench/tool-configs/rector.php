<?php

declare(strict_types=1);

return Rector\Config\RectorConfig::configure()
    ->withPaths([getcwd() . '/src/Parser', getcwd() . '/src/Node', getcwd() . '/src/Util'])
    ->withPhpSets(php82: true)
    ->withPreparedSets(deadCode: true, codeQuality: true)
    ->withCache(getenv('RESULT_CACHE') . '/rector');
