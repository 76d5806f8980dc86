<?php

declare(strict_types=1);

namespace Tracejit\Generator\Features;

use Tracejit\Generator\Program\Feature;
use Tracejit\Generator\Program\Grammar;

/** Weak references and maps. Their objects are in no cycle, so each must vanish at the interpreter's moment. */
final class WeakReferences extends Feature
{
    public function register(Grammar $grammar): void
    {
        $this->declaration('Token', '`final ~` class Token { function __construct(public $n) {} }');
        $this->declaration('weaken', 'function weaken($object) {<:return \WeakReference::create($object);:>}');
        $this->fixture('token', 'new `Token`(1)');
        $this->fixture('weak', '\WeakReference::create(new \stdClass)');
        $this->fixture('weakMap', 'new \WeakMap');
        $grammar->add('weakKey', ['`token`' => 5, '(new `Token`($t))' => 2, '(`weak`->get() ?? `token`)' => 1]);

        $grammar->add('int', [
            '(`weak`->get()?->n ?? -1)' => 2,
            'count(`weakMap`)' => 2,
            '(`weakMap`[`weakKey`][0] ?? `int`)' => 1,
            '(`weaken`(`weakKey`)->get()?->n ?? -1)' => 1,
        ]);
        $grammar->add('bool', ['(`weak`->get() === `token`)' => 1, 'isset(`weakMap`[`weakKey`])' => 1]);
        $grammar->add('simple', [
            '`token` = new `Token`($t);' => 2,
            'if (`bool`) `token` = clone `token`;' => 1,
            '`weak` = `weaken`(`weakKey`);' => 2,
            '`weakMap`[`weakKey`] = [`int`];' => 2,
            '`weakMap`[`weakKey`] = [$t, `handle`];' => 1,
            'unset(`weakMap`[`weakKey`]);' => 1,
            'foreach (`weakMap` as `k=private` => `v=private`) `$int` ^= `k`->n; unset(`k`, `v`);' => 1,
        ]);
        $grammar->add('compound', [
            '<:`v=private` = new `Token`($t);:><:`w=private` = \WeakReference::create(`v`);:>`block`'
                . '<:if (`bool`) `v` = null;:><:`@int` = `w`->get()?->n ?? -1;:>' => 1,
        ]);
    }
}
