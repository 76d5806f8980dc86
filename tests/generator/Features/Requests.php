<?php

declare(strict_types=1);

namespace Tracejit\Generator\Features;

use Tracejit\Generator\Program\Feature;
use Tracejit\Generator\Program\Grammar;
use Tracejit\Generator\Program\Unit;

/**
 * What a program that serves many requests needs: its request's number, its files, and ways to load a Unit. It also
 * puts the other features' changing names to use. They add templates to `bound`, in which ARGUMENT stands for an int.
 */
final class Requests extends Feature
{
    private const SITE = <<<'PHP'
        class Site {
            public static $request;
            static function start() {
                $count = getenv('HAZARD_STATE') . '/count';
                self::$request = is_file($count) ? (int) file_get_contents($count) : 0;
                file_put_contents($count, self::$request + 1);
            }
            static function file($name, $code) {
                $path = getenv('HAZARD_STATE') . "/$name.php";
                if (is_file($path) && file_get_contents($path) === "<?php $code") return $path;
                file_put_contents($path, "<?php $code");
                if (function_exists('opcache_invalidate')) opcache_invalidate($path, true);
                return $path;
            }
        }
        Site::start();
        <:echo "request ", Site::$request, "\n";:>
        PHP;
    private const INCLUDE_COST = 10;

    public function register(Grammar $grammar): void
    {
        $this->declaration('Site', self::SITE);
        $this->units($grammar);
        $grammar->rule('int', 40, fn (): string => $this->bound('`argument:int`'));
        $grammar->rule('leaf:int', 2, fn (): string => $this->bound('`$int`'));
        $grammar->rule('boundInt', 1, fn (): string => $this->bound('`int`'));
        $grammar->add('simple', ['`@int` `+= ^=` `boundInt`;' => 30]);
        $grammar->rule('simple', 8, $this->template(...));
    }

    public function finish(): void
    {
        if ($this->random->chance(12)) {
            $this->builder->setUp[] = $this->builder->expand(
                "if (`Site`::\$request % `5..9` === 4 && function_exists('opcache_reset')) opcache_reset();",
            );
        }
    }

    private function units(Grammar $grammar): void
    {
        // Most begin with a few requests of one variant, in which the code gets compiled.
        $grammar->add('schedule', [
            '(`Site`::$request < `2..5` ? 0 : Site::$request)' => 5,
            'intdiv(`Site`::$request, `2..4`)' => 3,
            '(int) (`Site`::$request === `3..6`)' => 2,
            '`Site`::$request' => 1,
        ]);
        $grammar->add('someRequests', [
            '`Site`::$request `> === !==` `2..6`' => 3,
            '`Site`::$request % `2..4` === 1' => 2,
            '`Site`::$request < `2..5`' => 1,
        ]);
        $grammar->add('delivery', [
            'require `Site`::file("$name-$variant", $header . $variants[$variant]);' => 6,
            'require `Site`::file($name, $header . $variants[$variant]);' => 3,
            'eval($header . $variants[$variant]);' => 1,
            '$code = $header . $variants[$variant];'
                . "\n" . '`someRequests` ? eval($code) : require Site::file("$name-$variant", $code);' => 2,
        ]);
        $grammar->add('anyDelivery', [
            '`delivery`' => 4,
            'foreach ($variants as $number => $code) $header .= "if (\$variant === $number) { $code }";'
                . "\n" . 'require `Site`::file($name, $header);' => 1,
        ]);
    }

    private function bound(string $argument): string
    {
        $use = $this->builder->expand('`bound`');
        return $this->builder->expand(str_replace('ARGUMENT', $argument, $use));
    }

    /** A file with a loop at its top level. Each inclusion starts with an empty run-time cache, but the same oplines. */
    private function template(): ?string
    {
        $builder = $this->builder;
        if ($builder->scope->room() < self::INCLUDE_COST) {
            return null;
        }
        $builder->scope->spend(self::INCLUDE_COST);
        $variants = '';
        for ($left = $this->random->pick([1, 1, 2]); $left > 0; $left--) {
            [$counter, $sum] = [$builder->name('$v'), $builder->name('$v')];
            $variants .= Unit::quote($builder->expand("namespace App; for ($counter = $sum = 0; $counter < `few`;"
                . " $counter++) {<:$sum += {$this->bound($counter)};:><:$sum ^= {$this->bound($counter)};:>}"
                . " return $sum;")) . ', ';
        }
        $path = $this->declareFresh('template', "function NAME() {\nstatic \$path;\n\$variants = [$variants];\n"
            . "return \$path ??= `Site`::file('NAME', \$variants[`schedule` % count(\$variants)]);\n}");
        return $builder->expand("`@int` ^= `include require` $path();");
    }
}
