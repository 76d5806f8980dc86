<?php

declare(strict_types=1);

// What the module tells the dynamic loader.

use Tracejit\Tests\Context;

$output = static function (Context $t, string $program, string ...$arguments): string {
    $run = $t->exec([$t->program($program), ...$arguments]);
    $t->same(0, $run->status, "the exit status of $program ($run->stderr)");
    return $run->stdout;
};

return [
    'the module has no symbol that keeps it loaded' => function (Context $t) use ($output): void {
        $symbols = $output($t, 'readelf', '--dyn-syms', '--wide', $t->module);
        $t->contains('get_module', $symbols);
        $t->lacks('UNIQUE', $symbols);
    },
];
