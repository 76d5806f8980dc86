<?php

declare(strict_types=1);

use Tracejit\Tests\Context;

return [
    'a long pattern is matched without an exit, under a locale too' => function (Context $t): void {
        foreach (['C', 'C.UTF-8'] as $locale) {
            $run = $t->matchesInterpreter(<<<PHP
                <?php
                echo setlocale(LC_CTYPE, '$locale'), "\\n";
                \$pattern = '/(\\d)' . str_repeat("(?#\\xff)", 100) . '/';
                for (\$i = \$sum = 0; \$i < 5000; \$i++) \$sum += preg_match(\$pattern, "item \$i");
                echo \$sum;
                PHP);
            $t->same("$locale\n5000", $run->stdout);
            $t->same([true, 0], [$run->ranCompiledCode(), $run->stats['exits']['guard']], "under $locale");
        }
    },
];
