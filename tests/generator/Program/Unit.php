<?php

declare(strict_types=1);

namespace Tracejit\Generator\Program;

/**
 * Code that a program loads at run time, in a variant that depends on the request. The program carries each variant as
 * a string and writes its own files, so a case of many files and requests is still one script that can be shrunk.
 */
final class Unit
{
    /** The function that loads it. Further calls in the same request do nothing. */
    public readonly string $loader;

    /**
     * @param non-empty-list<string> $variants PHP expressions that give the code, such as those from quote()
     * @param bool $mayBeConditional whether the code is valid inside an `if`, as `const` is not
     */
    public function __construct(
        private readonly Builder $builder,
        array $variants,
        string $namespace = 'App',
        bool $mayBeConditional = true,
    ) {
        $this->loader = $builder->name('load');
        $list = implode('', array_map(static fn (string $variant): string => "<:$variant,:>", $variants));
        $delivery = $builder->expand($mayBeConditional ? '`anyDelivery`' : '`delivery`');
        $header = $namespace === '' ? '' : "namespace $namespace; ";
        $builder->declarations[$this->loader] = $builder->expand("function $this->loader() {\n"
            . "static \$calls = 0;\nif (\$calls++) return;\n\$variants = [$list];\n"
            . "[\$name, \$header, \$variant] = ['$this->loader', '$header', `schedule` % count(\$variants)];\n"
            . "$delivery\n}");
    }

    /** A PHP literal of finished code. */
    public static function quote(string $code): string
    {
        return "'" . addcslashes($code, "'\\") . "'";
    }

    /** Has it loaded before the hot loops start, in the requests that meet the template $condition. */
    public function loadAtStart(?string $condition = null): void
    {
        $test = $condition === null ? '' : "if ($condition) ";
        $this->builder->setUp[] = $this->builder->expand("$test$this->loader();");
    }

    /** Has it loaded when the program first needs $class. */
    public function autoload(string $class): void
    {
        $this->builder->setUp[] = "spl_autoload_register(fn (\$name) => \$name === $class::class && $this->loader());";
    }
}
