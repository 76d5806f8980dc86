<?php

declare(strict_types=1);

namespace Tracejit\Cli;

/** The user's program as a subcommand's command line describes it: which PHP, which settings, which arguments. */
final class Script
{
    public const OPTIONS = ['--php', '--module', '-d'];
    public const OPTIONS_HELP = <<<'TEXT'
          --php BINARY    the PHP to run it with (default: the one that runs this command)
          --module FILE   tracejit.so built for that PHP (default: the installed one, or build/tracejit.so)
          -d NAME=VALUE   an ini setting, as for php
        TEXT;
    public const PROGRAM_HELP = <<<'TEXT'
        In place of app.php, name any command, such as composer, vendor/bin/phpunit or make. The PHP processes that it
        starts get the same settings.
        TEXT;

    public readonly Php $php;
    /** The file that each run reads as its standard input. */
    public readonly string $stdin;
    private readonly Program $program;
    private readonly Inheritance $inheritance;

    /** @param ?Inheritance $inheritance by default, commands work only for as long as this object lasts */
    public function __construct(private readonly Options $options, ?Inheritance $inheritance = null)
    {
        $this->program = Program::named($options->operands[0] ?? throw new Failure('name the PHP file to run'));
        $this->inheritance = $inheritance ?? Inheritance::temporary();
        $this->stdin = $options->has('--stdin') ? self::requireFile($options->text('--stdin')) : '/dev/null';
        // Another extension's option, such as pcov.enabled, can decide whether a JIT runs at all.
        $ofExtensions = array_values(preg_grep('/^(?!tracejit\.|opcache\.)\w+\./', $options->all('-d')));
        $this->php = Php::configured($options->text('--php') ?? PHP_BINARY, $options->text('--module'), $ofExtensions);
        $this->php->requireTracejit();
    }

    /**
     * @param list<string> $engine
     * @param array<string, string|int> $settings these win over the user's
     * @return list<string>
     */
    public function command(array $engine, array $settings = []): array
    {
        $engine = [...$engine, ...Ini::verbatim($this->options->all('-d')), ...Ini::arguments($settings)];
        return $this->inheritance->command($engine, $this->program, array_slice($this->options->operands, 1));
    }

    /** The value of tracejit.cache_dir, from the ini files or the command line. */
    public function cacheFolder(): string
    {
        $command = [...$this->php->tracejit(null), ...Ini::verbatim($this->options->all('-d'))];
        return (string) $this->php->evaluate($command, 'ini_get("tracejit.cache_dir")');
    }

    private static function requireFile(string $path): string
    {
        return is_file($path) && is_readable($path) ? $path : throw new Failure("cannot read the file $path");
    }
}
