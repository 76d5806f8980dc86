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

    'named groups are made without a frame' => function (Context $t): void {
        $run = $t->matchesInterpreter(<<<'PHP'
            <?php
            for ($i = $sum = 0; $i < 5000; $i++) $sum += preg_match('/(?<word>\D+)(?<n>\d+)/', "item $i", $groups);
            debug_zval_dump($sum, $groups, array_keys($groups));
            PHP);
        $t->same([true, 0], [$run->ranCompiledCode(), $run->stats['exits']['guard']]);
    },

    // One that failed in the same way on both engines would pass the differential suite.
    'each seeded program runs to its end' => function (Context $t): void {
        foreach (glob(__DIR__ . '/../programs/*.php') as $path) {
            if (str_contains(file_get_contents($path), 'support/seeded.php')) {
                $t->same(0, $t->interpretFile($path)->status, "the status of $path");
            }
        }
    },

    'pieces that are only picked from explode() are in no array' => function (Context $t): void {
        $run = $t->matchesInterpreter(<<<'PHP'
            <?php
            function width(string $line): int {
                [$name, , $city] = explode(',', $line);
                return strlen($name) + strlen($city) + strlen(explode(' ', $line, 2)[1]);
            }
            for ($i = $sum = 0; $i < 5000; $i++) $sum += width("name $i,age,city,rest");
            echo $sum;
            PHP, ['tracejit.dump' => 'ir']);
        $t->contains('vm::pick_pieces', $run->stderr);
        $t->lacks('= allocate', $run->stderr);
        $t->same(0, $run->stats['exits']['guard']);
    },

    'a hot callback of a long array gets the loop, from cold code too' => function (Context $t): void {
        $run = $t->matchesInterpreter(<<<'PHP'
            <?php
            for ($i = 0; $i < 300000; $i++) $list[] = $i;
            echo count(array_filter($list, fn ($n) => ($n * 3 + ($n >> 1) - ($n & 5) + ($n ^ 9)) % 7 === 3 || $n < 9));
            PHP, ['tracejit.dump' => 'ir']);
        $t->matches('/vm::keep_element.*jump -> b1$/ms', $run->stderr);
    },
];
