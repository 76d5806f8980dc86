<?php

declare(strict_types=1);

namespace Tracejit\Tests;

use Tracejit\Cli\Ini;

/** A way to configure the JIT for a comparison with the interpreter. */
enum Mode: string
{
    case Default = 'default';
    case Eager = 'eager';
    case Opcache = 'opcache';
    case OpcacheEager = 'opcache-eager';
    case Stress = 'stress';

    public function usesOpcache(): bool
    {
        return $this === self::Opcache || $this === self::OpcacheEager;
    }

    public function isEager(): bool
    {
        return $this !== self::Default && $this !== self::Opcache;
    }

    /** @return array<string, int> */
    public function settings(int $seed): array
    {
        return ($this->isEager() ? Ini::EAGER : [])
            + ($this === self::Stress ? ['tracejit.stress_exits' => $seed] : []);
    }
}
