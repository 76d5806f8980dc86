<?php

declare(strict_types=1);

namespace Tracejit\Generator\Features;

use Tracejit\Generator\Program\Feature;
use Tracejit\Generator\Program\Grammar;

/** Objects whose death shows, so that a release that is early, late or missing changes the output. */
final class Destructors extends Feature
{
    public function register(Grammar $grammar): void
    {
        $this->declaration('Census', 'class Census { public static $live = 0, $isCollecting = false; }', 'echo "live ", Census::$live, "\n";');
        // What code that the engine calls unasked does to its caller. It changes only numbers:
        // the engine itself does not survive having an array freed under an opcode.
        $grammar->add('effect', [
            '`global:int` = `0..99`;' => 2,
            '`g=global:int` = (int) `g` + 1;' => 2,
            '`global:int` = `0..9`.0;' => 1,
            '`global:float` = `0.25 3`;' => 1,
            'echo "~";' => 3,
        ]);
        $grammar->add('dying', [
            '' => 3,
            '<:if ($this->tag % `3..9` === 0) `effect`:>' => 4,
            '<:if ($this->tag % `31..43` === 30) throw new \Exception("destructor $this->tag");:>' => 2,
            '<:if ($this->tag > `30..50`) echo count($trace = debug_backtrace()), " ", $trace[0]["line"] ?? 0;:>' => 2,
        ]);
        $this->declaration('Handle', 'class Handle {<:function __construct(public $tag) {<:`Census`::$live++;:>}:>'
            . '<:function __destruct() {<:Census::$live--;:>if (defined("DONE") || Census::$isCollecting) return;'
            . '<:echo "[$this->tag]";:>`dying`}:>}');
        $this->declaration('consume', 'function consume($handle, $value) {<:if ($value & 1) $handle = null;:>'
            . '<:echo ".";:><:return $value;:>}');
        $this->fixture('owner', 'null');
        $this->fixture('owners', '[]');
        $grammar->add('handle', ['(new `Handle`($t))' => 4, '(`when` ? new `Handle`($t) : new \stdClass)' => 2]);

        $grammar->add('int', ['(new `Handle`($t))->tag' => 1, '`consume`(`handle`, `int`)' => 2]);
        $grammar->add('mixed', ['`handle`' => 4]);
        $grammar->add('simple', [
            '`owner` = `handle`;' => 4,
            '`@mixed` = `handle`;' => 3,
            '`owners`[`index`] = `handle`;' => 2,
            '`owner` = [`handle`, `handle`];' => 1,
            '`owner` = `owners`[`index`] ?? null;' => 1,
            'if (`bool`) `owner` = null;' => 2,
            'unset(`owners`[`index`]);' => 1,
            '`handle`;' => 1,
            '`v=private` = new \stdClass; `w=private` = \WeakReference::create(`v`); if (`bool`) `v` = null; echo (int) !`w`->get();' => 1,
        ]);
        $grammar->add('compound', ['foreach ([`handle`, `handle`] as `private`) {`loop`}' => 2]);
    }
}
