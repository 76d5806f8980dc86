<?php

declare(strict_types=1);

namespace Tracejit\Generator\Runner;

/** The binary under test. */
final class Php
{
    public readonly int $version;
    public readonly bool $hasOpcacheBuiltIn;

    public function __construct(public readonly string $binary)
    {
        $probe = new Process([$binary, '-n', '-r', 'echo PHP_VERSION_ID, " ", (int) extension_loaded("Zend OPcache");'], 60);
        if (preg_match('/^(\d+) ([01])$/', $probe->stdout, $match) !== 1) {
            throw new \RuntimeException(trim("$binary does not run as PHP\n$probe->stdout$probe->stderr"));
        }
        $this->version = (int) $match[1];
        $this->hasOpcacheBuiltIn = $match[2] === '1';
    }
}
