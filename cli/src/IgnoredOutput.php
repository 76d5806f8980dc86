<?php

declare(strict_types=1);

namespace Tracejit\Cli;

/** The lines of a program's output that are not compared between engines. */
final class IgnoredOutput
{
    public const OPTION_HELP = <<<'TEXT'
          --ignore PATTERN
                          leave out the lines of output that this regular expression matches; repeatable
        TEXT;

    /** Tools report their own time and memory. Memory is the same in each run of an engine, but not in all engines. */
    private const RESOURCE_REPORTS = [
        '^Time: [\d:.]+ ?\w*( [\d.]+ \w+)*[,;] Memory: [\d.]+ ?\w+$', // PHPUnit and PHP_CodeSniffer
        '^Checks took [\d.,]+ seconds and used [\d.,]+MB of memory$', // Psalm
        ' in [\d.]+ seconds, [\d.]+ MB memory used$', // PHP-CS-Fixer
    ];

    /** @var list<string> */
    private readonly array $expressions;

    /** @param list<string> $patterns regular expressions without delimiters */
    public function __construct(array $patterns)
    {
        $this->expressions = array_map(self::compile(...), [...self::RESOURCE_REPORTS, ...$patterns]);
    }

    public function removeFrom(Outcome $outcome): Outcome
    {
        $lines = explode("\n", $outcome->stdout);
        foreach ($this->expressions as $expression) {
            $lines = array_filter($lines, static fn (string $line): bool => preg_match($expression, $line) !== 1);
        }
        return $outcome->withStdout(implode("\n", $lines));
    }

    private static function compile(string $pattern): string
    {
        // Any printable delimiter could be part of the pattern.
        $expression = "\x01$pattern\x01";
        if (@preg_match($expression, '') === false) {
            $fault = str_replace('preg_match(): ', '', error_get_last()['message'] ?? '');
            throw new Failure("--ignore takes a regular expression without delimiters, not '$pattern' ($fault)");
        }
        return $expression;
    }
}
