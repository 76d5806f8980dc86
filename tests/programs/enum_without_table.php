<?php

// Each use of a backed enum's constants throws while its table of cases cannot be made.

require __DIR__ . '/support/sweep.php';

enum Clashing: int
{
    public const LIMIT = 3;

    case First = 1;
    case Second = SECOND;
}

enum Late: string
{
    public const LIMIT = 4;

    case First = 'first';
    case Second = LATE;
}

define('SECOND', 1);
foreach (['Clashing::First', 'Clashing::LIMIT', 'Late::First', 'Late::LIMIT'] as $constant) {
    repeat($constant, eval('return function (int $i) {
        if (late($i) && str_contains("' . $constant . '", "Late::L") && !defined("LATE")) define("LATE", "second");
        try {
            return show(' . $constant . ');
        } catch (Error $e) {
            return $e->getMessage();
        }
    };'));
}
