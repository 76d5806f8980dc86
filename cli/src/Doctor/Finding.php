<?php

declare(strict_types=1);

namespace Tracejit\Cli\Doctor;

/** Something that is wrong with a PHP's set-up, where, and what to change. */
final class Finding
{
    /** @param list<IniLine> $lines */
    private function __construct(
        public readonly bool $keepsJitOff,
        private readonly string $what,
        private readonly string $fix,
        public readonly array $lines,
    ) {
    }

    public static function problem(string $what, string $fix, ?IniLine ...$lines): self
    {
        return new self(true, $what, $fix, array_values(array_filter($lines)));
    }

    public static function warning(string $what, string $fix, ?IniLine ...$lines): self
    {
        return new self(false, $what, $fix, array_values(array_filter($lines)));
    }

    /** @param list<self> $findings */
    public static function anyKeepsJitOff(array $findings): bool
    {
        return in_array(true, array_column($findings, 'keepsJitOff'), true);
    }

    public function text(): string
    {
        $text = ($this->keepsJitOff ? 'Problem: ' : 'Warning: ') . "$this->what\n";
        foreach ($this->lines as $line) {
            $text .= "  {$line->quoted()}\n";
            if (preg_match('/\s#/', $line->value) === 1) {
                $text .= "  PHP takes the # as part of the value; a comment starts with a semicolon.\n";
            }
        }
        return "$text  Fix: $this->fix\n";
    }
}
