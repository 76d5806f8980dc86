<?php

declare(strict_types=1);

namespace Tracejit\Cli;

/** A parsed command line. */
final class Options
{
    /**
     * @param array<string, list<string>> $given
     * @param list<string> $operands
     */
    private function __construct(private readonly array $given, public readonly array $operands)
    {
    }

    /**
     * Prints $usage and exits on --help.
     *
     * @param list<string> $words
     * @param list<string> $valued options that take a value
     * @param list<string> $flags options that take none
     * @param bool $stopAtOperand leaves all from the first operand on unparsed: it belongs to a script
     */
    public static function parse(
        array $words,
        string $usage,
        array $valued,
        array $flags = [],
        bool $stopAtOperand = false,
    ): self {
        $given = $operands = [];
        while (($word = array_shift($words)) !== null && $word !== '--') {
            [$name, $value] = explode('=', $word, 2) + [1 => null];
            if ($word === '--help' || $word === '-h') {
                echo $usage, "\n";
                exit(0);
            } elseif (in_array($name, $valued, true)) {
                $given[$name][] = $value ?? array_shift($words) ?? throw new Failure("$name needs a value");
            } elseif (in_array($word, $flags, true)) {
                $given[$word][] = '';
            } elseif (str_starts_with($word, '-')) {
                throw new Failure("unknown option $word; --help lists the options");
            } else {
                $operands[] = $word;
                if ($stopAtOperand) {
                    break;
                }
            }
        }
        return new self($given, [...$operands, ...$words]);
    }

    public function has(string $name): bool
    {
        return isset($this->given[$name]);
    }

    /** @return list<string> */
    public function all(string $name): array
    {
        return $this->given[$name] ?? [];
    }

    public function text(string $name): ?string
    {
        return array_slice($this->all($name), -1)[0] ?? null;
    }

    public function count(string $name, int $default): int
    {
        $text = $this->text($name) ?? (string) $default;
        if (!preg_match('/^[1-9]\d{0,8}$/D', $text)) {
            throw new Failure("$name takes a whole number from 1 up, not '$text'");
        }
        return (int) $text;
    }
}
