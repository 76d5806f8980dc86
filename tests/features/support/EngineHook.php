<?php

declare(strict_types=1);

namespace Tracejit\Tests\Features;

use Tracejit\Tests\Context;

final class EngineHook
{
    /** Builds engine_hook.c for the PHP under test, and gives the library's path. */
    public static function build(Context $t, string $macro): string
    {
        $includes = $t->exec([$t->phpConfig(), '--includes'])->stdout;
        $library = "{$t->folder()}/engine_hook.so";
        $build = $t->exec([
            $t->program('cc'), '-shared', '-fPIC', '-D_GNU_SOURCE', '-DZEND_COMPILE_DL_EXT', "-D$macro",
            ...explode(' ', trim($includes)), __DIR__ . '/engine_hook.c', '-o', $library,
        ]);
        return $build->status === 0 ? $library : $t->fail($build->complaint());
    }
}
