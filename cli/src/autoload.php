<?php

declare(strict_types=1);

namespace Tracejit\Cli;

/** Loads the classes of one namespace from one folder, so that nothing here needs Composer. */
function autoload(string $namespace, string $folder): void
{
    spl_autoload_register(static function (string $class) use ($namespace, $folder): void {
        if (str_starts_with($class, "$namespace\\")) {
            require $folder . strtr(substr($class, strlen($namespace)), '\\', '/') . '.php';
        }
    });
}

autoload(__NAMESPACE__, __DIR__);
