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

    public readonly Php $php;
    /** The file that each run reads as its standard input. */
    public readonly string $stdin;

    public function __construct(private readonly Options $options)
    {
        self::requireFile($options->operands[0] ?? throw new Failure('name the PHP file to run'));
        $this->stdin = $options->has('--stdin') ? self::requireFile($options->text('--stdin')) : '/dev/null';
        $this->php = Php::configured($options->text('--php') ?? PHP_BINARY, $options->text('--module'));
        $this->php->requireTracejit();
    }

    /**
     * @param list<string> $engine
     * @param array<string, string|int> $settings these win over the user's
     * @return list<string>
     */
    public function command(array $engine, array $settings = []): array
    {
        return [
            ...$engine,
            ...Ini::verbatim($this->options->all('-d')),
            ...Ini::arguments($settings),
            '-f',
            $this->options->operands[0],
            '--',
            ...array_slice($this->options->operands, 1),
        ];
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
