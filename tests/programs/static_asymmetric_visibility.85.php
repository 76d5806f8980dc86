<?php // Code that is hot on reading a static property then writes it from outside.
require __DIR__ . '/support/sweep.php';

class Fenced { public private(set) static int $count = 0; function bump() { self::$count++; } }
repeat('static', function ($i) { (new Fenced)->bump(); return late($i) ? Fenced::$count++ : Fenced::$count; });
