<?php

declare(strict_types=1);

return (new PhpCsFixer\Config())
    ->setRules(['@Symfony' => true])
    ->setFinder(PhpCsFixer\Finder::create()->in(getcwd() . '/src'))
    ->setParallelConfig(new PhpCsFixer\Runner\Parallel\ParallelConfig((int) getenv('WORKERS')))
    ->setUsingCache(false);
