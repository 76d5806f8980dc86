<?php

declare(strict_types=1);

namespace Tracejit\Tests;

/** A title, PHP source, and expectations. Each of those holds from the version in its `--- 8.N` line on. */
final class LoweringCase
{
    private const OLDEST = '8.2';
    /** Enough calls for a function to be recorded and compiled. */
    private const ROUNDS = '6';

    public readonly string $title;
    public readonly string $source;
    /** @var array<string, string> by version, the oldest first */
    private array $expectations = [];

    public function __construct(string $text)
    {
        $parts = preg_split('/^--- (\d+\.\d+)\n/m', $text, flags: PREG_SPLIT_DELIM_CAPTURE) ?: [];
        [$this->title, $this->source] = explode("\n", trim((string) array_shift($parts)), 2);
        foreach (array_chunk($parts, 2) as [$version, $expectation]) {
            $this->expectations[$version] = trim($expectation, "\n");
        }
    }

    /** The value of a line `// NAME: VALUE`. */
    public function option(string $name): ?string
    {
        return preg_match("~^// $name: (.+)$~m", $this->source, $match) === 1 ? $match[1] : null;
    }

    public function since(): string
    {
        return $this->option('since') ?? self::OLDEST;
    }

    /** @return array<string, string> */
    public function settings(): array
    {
        preg_match_all('~^// ini: ([^=]+)=(.*)$~m', $this->source, $lines);
        return array_combine($lines[1], $lines[2]);
    }

    /** The source with its last line in a loop. */
    public function program(): string
    {
        $lines = explode("\n", $this->source);
        $call = array_pop($lines);
        $rounds = $this->option('rounds') ?? self::ROUNDS;
        return "<?php\n" . implode("\n", $lines) . "\nfor (\$round = 0; \$round < $rounds; \$round++) { $call }\n";
    }

    /** @return array<string, string> */
    public function expectations(): array
    {
        return $this->expectations;
    }

    public function expectation(string $version): string
    {
        $applies = static fn (string $since): bool => version_compare($since, $version, '<=');
        $candidates = array_filter($this->expectations, $applies, ARRAY_FILTER_USE_KEY);
        return (string) end($candidates);
    }

    /** A version keeps an expectation of its own only if that differs from the one before it. */
    public function expect(string $version, string $listing): void
    {
        $this->expectations[$this->expectations === [] ? $this->since() : $version] = $listing;
        uksort($this->expectations, version_compare(...));
        $previous = null;
        foreach ($this->expectations as $since => $expectation) {
            if ($expectation === $previous) {
                unset($this->expectations[$since]);
            }
            $previous = $expectation;
        }
    }

    public function text(): string
    {
        $text = "$this->title\n$this->source\n";
        foreach ($this->expectations as $version => $expectation) {
            $text .= "--- $version\n$expectation\n";
        }
        return $text;
    }
}
