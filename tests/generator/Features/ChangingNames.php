<?php

declare(strict_types=1);

namespace Tracejit\Generator\Features;

use Tracejit\Generator\Program\Feature;
use Tracejit\Generator\Program\Grammar;
use Tracejit\Generator\Program\Unit;

/** Functions and constants that mean something else in other requests, or that a namespace comes to shadow. */
final class ChangingNames extends Feature
{
    private const MOST_OF_A_KIND = 3;
    private const BUILTINS = ['abs', 'intval', 'round', 'crc32', 'is_int', 'floor'];

    /** @var array<string, list<string>> names, by kind */
    private array $names = ['function' => [], 'constant' => []];
    /** @var array<string, true> */
    private array $shadowed = [];
    /** @var list<Unit> shadows that the hot loops load */
    private array $lateShadows = [];

    public function register(Grammar $grammar): void
    {
        // None writes to a parameter that it takes by reference, since the argument may be a loop's counter.
        $grammar->add('functionVariant', [
            '($x) { return $x `+ - ^ *` `#int`; }' => 6,
            '(`int float ?int` $x): `int float` { return $x % `2..99`; }' => 3,
            '($x, $by = `#mixed`) { $text = "$x $by"; return \strlen($text); }' => 2,
            '($x, $by = `changingConstant`) { return $x * $by; }' => 1,
            '($x) { static $calls = `0..9`; return $x + $calls++; }' => 2,
            '($x) { for ($k = $sum = 0; $k < `2..5`; $k++) $sum += $x ^ $k; return $sum; }' => 2,
            '($x) { if ($x % `17..41` === 16) throw new \Exception("variant"); return $x; }' => 1,
            '(...$all) { return \count($all) + $all[0]; }' => 1,
            '() { return \func_get_arg(0) . ""; }' => 1,
            '(&$x) { return $x + 1; }' => 1,
        ]);
        $grammar->add('constantValue', [
            '`#int`' => 8, '`#float`' => 2, '"`0..99`"' => 1, '`null true`' => 1,
        ]);
        $grammar->rule('changingFunction', 1, fn (): string => $this->name('function'));
        $grammar->rule('changingConstant', 1, fn (): string => $this->name('constant'));
        $grammar->rule('shadowedBuiltin', 1, function (): string {
            $this->shadow('function', $name = $this->random->pick(self::BUILTINS));
            return $name;
        });
        $grammar->rule('shadowedConstant', 1, function (): string {
            $this->shadow('constant', $name = $this->random->pick(['PHP_INT_SIZE', 'M_PI']));
            return $name;
        });

        $grammar->add('bound', [
            '`changingFunction`(ARGUMENT)' => 8,
            '`changingFunction`(...)(ARGUMENT)' => 1,
            'array_map(`changingFunction`(...), [ARGUMENT])[0]' => 1,
            '(function_exists(`f=changingFunction`::class) ? (`f`::class)(ARGUMENT) : -1)' => 1,
            '`shadowedBuiltin`(ARGUMENT)' => 4,
            '(ARGUMENT `+ *` `changingConstant`)' => 5,
            '(ARGUMENT + `shadowedConstant`)' => 1,
            '(defined(`c=changingConstant`::class) ? constant(`c`::class) : ARGUMENT)' => 1,
        ]);
        $grammar->rule('simple', 25, $this->lateShadow(...));
    }

    private function lateShadow(): ?string
    {
        if ($this->lateShadows === []) {
            return null;
        }
        $loader = $this->random->pick($this->lateShadows)->loader;
        return $this->builder->expand("if (`when` && `someRequests`) $loader();");
    }

    private function name(string $kind): string
    {
        $known = $this->names[$kind];
        if ($known !== [] && (count($known) >= self::MOST_OF_A_KIND || $this->random->chance(65))) {
            return $this->random->pick($known);
        }
        $name = $this->builder->name($kind === 'function' ? 'changing' : 'CHANGING');
        $namespace = $this->random->pick(['App', '']);
        $isSometimesMissing = $this->random->chance(10);
        $this->unit($kind, $name, $namespace)->loadAtStart($isSometimesMissing ? '`Site`::$request !== `3..6`' : null);
        if ($namespace === '' && $this->random->chance(60)) {
            $this->shadow($kind, $name);
        }
        return $this->names[$kind][] = $name;
    }

    /** An unqualified name falls back to the global one until this is loaded, and oplines remember what they found. */
    private function shadow(string $kind, string $name): void
    {
        if (isset($this->shadowed[$name])) {
            return;
        }
        $this->shadowed[$name] = true;
        $unit = $this->unit($kind, $name, 'App');
        $unit->loadAtStart($this->random->chance(60) ? '`someRequests`' : '`Site`::$request === 7');
        $this->lateShadows[] = $unit;
    }

    private function unit(string $kind, string $name, string $namespace): Unit
    {
        $usesConst = $kind === 'constant' && $this->random->chance(50);
        $qualified = ltrim("$namespace\\$name", '\\');
        $template = match (true) {
            $kind === 'function' => "function $name`functionVariant`",
            $usesConst => "const $name = `constantValue`;",
            default => "define('$qualified', `constantValue`);",
        };
        $variants = [];
        for ($left = $this->random->between(1, 4); $left > 0; $left--) {
            $variants[] = Unit::quote($this->builder->expand($template));
        }
        return new Unit($this->builder, $variants, $namespace, mayBeConditional: !$usesConst);
    }
}
