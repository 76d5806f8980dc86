<?php

declare(strict_types=1);

namespace Tracejit\Generator\Runner;

/** The binary under test. */
final class Php
{
    private const PROBE = 'echo PHP_VERSION_ID, " ", (int) extension_loaded("Zend OPcache"), " ", PHP_BINARY;';

    public readonly int $version;
    public readonly bool $hasOpcacheBuiltIn;
    private readonly string $realBinary;

    public function __construct(public readonly string $binary)
    {
        $probe = new Process([$binary, '-n', '-r', self::PROBE], 60);
        if (preg_match('/^(\d+) ([01]) (.*)$/', $probe->stdout, $match) !== 1) {
            throw new \RuntimeException(trim("$binary does not run as PHP\n$probe->stdout$probe->stderr"));
        }
        $this->version = (int) $match[1];
        $this->hasOpcacheBuiltIn = $match[2] === '1';
        $this->realBinary = $match[3];
    }

    /** The CGI binary lies beside the other: php8.2 has php-cgi8.2. */
    public function cgi(): string
    {
        $cgi = dirname($this->realBinary) . '/' . preg_replace('/^php/', 'php-cgi', basename($this->realBinary));
        return $cgi !== $this->realBinary && is_executable($cgi)
            ? $cgi
            : throw new \RuntimeException("there is no php-cgi beside $this->realBinary");
    }
}
