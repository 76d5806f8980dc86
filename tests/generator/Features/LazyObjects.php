<?php

declare(strict_types=1);

namespace Tracejit\Generator\Features;

use Tracejit\Generator\Program\Feature;
use Tracejit\Generator\Program\Grammar;

/** Ghosts and proxies of PHP 8.4, at sites that have got used to plain objects of the same class. */
final class LazyObjects extends Feature
{
    public function register(Grammar $grammar): void
    {
        $this->declaration('Entity', '`final ~` class Entity {<:public `int ~` $hits = 0;:><:public $tags = [1, 2];:>'
            . '<:function __construct(public `int ~` $n) {}:><:function hit() { return $this->n + $this->hits++; }:>'
            . '<:function constant() { return 7; }:>}');
        $grammar->add('waking', [
            'echo "+";' => 3, '`effect`' => 2, 'if ($t % `5..9` === 0) throw new \Exception("waking");' => 1,
        ]);
        $this->addSince(80400, 'lazyBody', 1, [
            '<:return $class->newLazyGhost(function ($entity) use ($t) {<:`waking`:><:$entity->__construct($t);:>});:>'
                => '<:return new Entity($t);:>',
            '<:return $class->newLazyProxy(function () use ($t) {<:`waking`:><:return new Entity($t);:>});:>'
                => '<:return new Entity($t);:>',
            '<:$ghost = $class->newLazyGhost(function ($entity) {<:`waking`:>});:>'
                . '<:$class->getProperty("n")->setRawValueWithoutLazyInitialization($ghost, $t);:><:return $ghost;:>'
                => '<:return new Entity($t);:>',
        ]);
        $grammar->rule('lazy', 1, fn (): string => $this->declareFresh(
            'lazy',
            'function NAME($t) {<:$class = new \ReflectionClass(`Entity`::class);:>`lazyBody`}',
        ) . '($t)');
        $this->addSince(80400, 'resetting', 1, [
            'if (!$class->isUninitializedLazyObject($entity))'
                . ' $class->resetAsLazyGhost($entity, fn ($ghost) => $ghost->__construct($t));' => '$entity->n = $t;',
        ]);
        $this->declaration('lull', 'function lull($entity, $t) {'
            . '<:$class = new \ReflectionClass(`Entity`::class);:><:`resetting`:>}');
        $this->fixture('entity', 'new `Entity`(`0..9`)');
        $grammar->add('anyEntity', ['`entity`' => 5, '(`when` ? `lazy` : `entity`)' => 2, '`lazy`' => 1]);

        $grammar->add('int', [
            '`anyEntity`->`n n hits hit() constant() tags[1]`' => 4, '(clone `anyEntity`)->n' => 1,
        ]);
        $grammar->add('bool', ['isset(`anyEntity`->n)' => 1]);
        $grammar->add('simple', [
            'if (`when`) `entity` = `lazy`;' => 2,
            '`entity` = `bool` ? `lazy` : new Entity($t);' => 1,
            '`entity`->`n hits tags[0]` `= += ^=` `int` & 255;' => 2,
            '<:`@int` = `entity`->n;:><:if (`when`) `lull`(`entity`, $t);:><:`@int` ^= `entity`->n;:>' => 1,
            'if (`when`) echo serialize(`anyEntity`);' => 1,
        ]);
    }
}
