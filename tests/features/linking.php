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

    "the module does not look up the names that every extension has" => function (Context $t) use ($output): void {
        $relocations = $output($t, 'readelf', '--relocs', '--wide', $t->module);
        $t->contains('executor_globals', $relocations);
        foreach (['zend_extension_entry', 'extension_version_info', 'get_module'] as $name) {
            $t->lacks(" $name ", $relocations);
        }
    },

    'the module does not bind to the variable for the environment' => function (Context $t) use ($output): void {
        $t->lacks('environ@', $output($t, 'readelf', '--dyn-syms', '--wide', $t->module));
    },

    "a distribution's flags do not mark the module as fit for CET" => function (Context $t) use ($output): void {
        $t->write('Makefile', "include $t->root/packaging/phpize.mk");
        $includes = trim($t->exec([$t->phpConfig(), '--includes'])->stdout);
        $object = 'build/phpize/vm/abi/stubs.o';
        $headers = trim($t->exec([$t->phpConfig(), '--include-dir'])->stdout);
        $variables = ["top_srcdir=$t->root", "INCLUDES=$includes", "phpincludedir=$headers"];
        $output($t, 'make', $object, 'CXXFLAGS=-O0 -fcf-protection', ...$variables);
        foreach ([$object, $t->module] as $file) {
            $notes = $output($t, 'readelf', '--notes', $file);
            $t->lacks('SHSTK', $notes);
            $t->lacks('IBT', $notes);
        }
    },
];
