<?php

declare(strict_types=1);

namespace Tracejit\Generator\Features;

use Tracejit\Generator\Program\Feature;
use Tracejit\Generator\Program\Grammar;

/** Lets a program say which of its marked objects are alive after a collection. */
final class Survivors extends Feature
{
    /**
     * The order of destructors within a collection may differ, so those that print fall silent. A collection that only
     * runs destructors returns 0, so two must do so in a row. Nothing is marked after DONE, where the marks would pass
     * for growth.
     */
    private const REGISTER = <<<'PHP'
        class Alive {
            public static $marks = [], $last = 0, $watched;
            static function mark() {
                if (defined('DONE')) return 0;
                self::$marks[++self::$last] = true;
                return self::$last;
            }
            <:static function watch($object) {
                if (!defined('DONE')) self::$watched[$object] = ++self::$last;
            }:>
            static function collect() {
                `Census`::$isCollecting = true;
                while (gc_collect_cycles() || gc_collect_cycles());
                Census::$isCollecting = false;
            }
            static function report() {
                self::collect();
                $marks = array_keys(self::$marks);
                <:foreach (self::$watched as $mark) $marks[] = $mark;:>
                echo "\nalive ", implode(' ', $marks), "\n";
            }
        }
        <:Alive::$watched = new \WeakMap;:>
        PHP;

    /**
     * An automatic collection may come at another moment, so there is none. The engine's table of objects is widened
     * before the heap is measured, since an object that the JIT never allocates could decide whether it doubles.
     */
    private const PREPARATION = <<<'PHP'
        gc_disable();
        <:(function () { for ($objects = []; count($objects) < 4100;) $objects[] = new \stdClass; })();:>
        PHP;

    public function register(Grammar $grammar): void
    {
        $this->declaration('Alive', self::REGISTER . self::PREPARATION, 'Alive::report();');
        $grammar->add('survey', [
            'if ($t % `13..31` === 12) `Alive`::report();' => 3,
            'if ($t === `24..59`) `Alive`::report();' => 1,
            'if ($t % `2..9` === 1) `Alive`::collect();' => 2,
        ]);
    }
}
