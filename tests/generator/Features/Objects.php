<?php

declare(strict_types=1);

namespace Tracejit\Generator\Features;

use Tracejit\Generator\Program\Feature;
use Tracejit\Generator\Program\Grammar;

/** Properties and identity, on the classes that Classes declares. */
final class Objects extends Feature
{
    public function register(Grammar $grammar): void
    {
        $builder = $this->builder;
        $grammar->add('int', [
            '`receiver`->`property:int`' => 12,
            '`object`->`property:int`' => 2,
            '`receiver`->id' => 2,
            '`receiver`->`items`[`index`]' => 3,
            '(`receiver`->`peer`?->`property:int` ?? `int`)' => 2,
            '(`receiver`->`late` ?? `int`)' => 1,
            '(`receiver`->dynamic ?? `int`)' => 1,
            "`receiver`->{`bool` ? 'n' : '`size`'}" => 1,
            '`receiver`->`hooked`' => 2,
            '`receiver`->`derived`' => 1,
            '`receiver`->`guarded`' => 1,
        ]);
        $grammar->add('float', ['`receiver`->w' => 10]);
        $grammar->add('string', ['`receiver`->`text`' => 5]);
        $grammar->add('ints', ['`receiver`->`items`' => 4]);
        $grammar->add('mixed', ['`object`' => 3, '`receiver`->`any`' => 2]);
        $grammar->add('bool', ['(`object` `=== !==` `object`)' => 2, '`isset empty`(`receiver`->`peer`->n)' => 2]);
        $grammar->add('object', [
            '(new `class`(`argument:int`<[, `argument:float`]>))' => 6,
            '(new `class`(w: `float`, n: `int`))' => 1,
            '(clone `object`)' => 2,
            '`$pool`[`index`]' => 3,
            '(`receiver`->`peer` ?? `object`)' => 2,
            '`receiver`' => 2,
        ]);
        $grammar->rule('object', 1, static function () use ($builder): string {
            [$object, $value] = [$builder->expand('`$object`'), $builder->expand('`#int`')];
            return $builder->since(80500, "(clone($object, ['n' => $value]))", "(clone $object)");
        });

        $grammar->add('@int', ['`receiver`->`property:int`' => 6, '`receiver`->`items`[`index`]' => 2]);
        $grammar->add('@float', ['`receiver`->w' => 6]);
        $grammar->add('@string', ['`receiver`->`text`' => 5]);
        $grammar->add('@ints', ['`receiver`->`items`' => 4]);
        $grammar->add('@mixed', ['`receiver`->`any`' => 4]);
        $grammar->add('simple', [
            '`$object` = `object`;' => 5,
            '`$pool`[`index`] = `object`;' => 2,
            '`receiver`->`peer` = `bool` ? `object` : null;' => 2,
            '`receiver`->`property:int` = `argument:int`;' => 4,
            '`receiver`->w = `int`;' => 1,
            '`receiver`->`hooked``++ --`;' => 1,
            '`receiver`->`hooked` `= +=` `int`;' => 1,
            '`receiver`->`late` `= ??=` `int`;' => 1,
            'if (`when`) `receiver`->dynamic = `int`;' => 1,
            'if (`when`) `receiver`->`guarded` = `int`;' => 1,
            'if (`when`) `receiver`->id`++ =1`;' => 1,
            'if (`when`) `@int` = `receiver`->`late`;' => 1,
            'if (`when`) unset(`o=$object`->`p=size`); else `o`->`p` ??= `int`;' => 1,
            'if (`when`) echo serialize(get_object_vars(`object`));' => 1,
            // The two may be one object, so the store can change what the load sees.
            '<:`@int` ^= `a=$object`->n;:><:`receiver`->n = `int`;:><:`@int` += `a`->n;:>' => 2,
        ]);
        $grammar->add('compound', [
            'foreach (`pool` as `new:object`) {`loop`}' => 4,
            'foreach (`object` as `private` => `new:mixed`) {`loop`}' => 1,
        ]);
    }
}
