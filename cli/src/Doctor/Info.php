<?php

declare(strict_types=1);

namespace Tracejit\Cli\Doctor;

/** What a PHP says about itself with -i, which FPM answers too. */
final class Info
{
    /** Rows of `name => value`. */
    private readonly string $text;

    public function __construct(string $stdout, private readonly string $stderr)
    {
        // A PHP that was moved after its build, as conda's is, pads its paths.
        $stdout = str_replace("\0", '', $stdout);
        // php-cgi answers in HTML.
        $this->text = str_contains($stdout, '<td class="e">')
            ? html_entity_decode(strip_tags(preg_replace('~ ?</td><td[^>]*>~', ' => ', $stdout)))
            : $stdout;
    }

    /** A row's value, or an ini setting's. Null if there is none of that name. */
    public function value(string $name): ?string
    {
        if (preg_match('/^' . preg_quote($name, '/') . ' => (.*?)(?: => .*)? ?$/m', $this->text, $row) !== 1) {
            return null;
        }
        return $row[1] === 'no value' ? '' : $row[1];
    }

    /** @return list<string> */
    public function paths(string $name): array
    {
        preg_match('/^' . preg_quote($name, '/') . ' => ((?:.*,\n)*.*)/m', $this->text, $row);
        return array_values(array_diff(explode(",\n", trim($row[1] ?? '')), ['', '(none)']));
    }

    public function isCli(): bool
    {
        return $this->value('Server API') === 'Command Line Interface';
    }

    public function isFpm(): bool
    {
        return $this->value('Server API') === 'FPM/FastCGI';
    }

    /** Null if tracejit is not loaded. */
    public function moduleVersion(): ?string
    {
        return preg_match('/^tracejit\s+version => (\S+)/m', $this->text, $row) === 1 ? $row[1] : null;
    }

    /** Null if tracejit is on, or not loaded. */
    public function disabledReason(): ?string
    {
        $reason = $this->value('disabled_reason');
        return $reason === 'none' ? null : $reason;
    }

    /** @return list<string> the names of tracejit's ini options */
    public function options(): array
    {
        preg_match_all('/^(tracejit\.\w+) => /m', $this->text, $rows);
        return $rows[1];
    }

    /** @return list<string> of the start-up */
    public function warnings(): array
    {
        preg_match_all('/Warning: +(?:PHP Startup: )?(.*?)\s+in Unknown on line 0/s', $this->stderr, $warnings);
        return array_values(array_unique($warnings[1]));
    }

    /** @return array<string, array{message: string, line: int}> by ini file */
    public function syntaxErrors(): array
    {
        preg_match_all('/^PHP: +(syntax error.*?) in (.*) on line (\d+)$/m', $this->stderr, $matches, PREG_SET_ORDER);
        $errors = [];
        foreach ($matches as [, $message, $file, $line]) {
            $errors[preg_replace('~//+~', '/', $file)] = ['message' => $message, 'line' => (int) $line];
        }
        return $errors;
    }
}
