<?php

declare(strict_types=1);

namespace Tracejit\Cli\Explain;

use Tracejit\Cli\Failure;

/** An object in a stats file. A member that is missing or of another type is reported with the file's name. */
final class Json
{
    /** @param array<mixed> $members */
    private function __construct(public readonly string $path, private readonly array $members)
    {
    }

    public static function read(string $path): self
    {
        $text = is_dir($path) ? false : @file_get_contents($path);
        $members = json_decode($text === false ? throw new Failure("cannot read the file $path") : $text, true);
        $fault = json_last_error() === JSON_ERROR_NONE ? 'it is no object' : 'JSON: ' . json_last_error_msg();
        return is_array($members) ? new self($path, $members) : throw new Failure("$path is not a stats file ($fault)");
    }

    public function has(string $key): bool
    {
        return isset($this->members[$key]);
    }

    /** @return list<string> */
    public function keys(): array
    {
        return array_map('strval', array_keys($this->members));
    }

    public function int(string $key): int
    {
        return $this->member($key, 'is_int');
    }

    public function float(string $key): float
    {
        return $this->member($key, static fn (mixed $value): bool => is_int($value) || is_float($value));
    }

    public function bool(string $key): bool
    {
        return $this->member($key, 'is_bool');
    }

    public function string(string $key): string
    {
        return $this->member($key, 'is_string');
    }

    /** The name of a PHP file, which is percent-encoded because it need not be UTF-8. */
    public function file(): string
    {
        return rawurldecode($this->string('file'));
    }

    public function object(string $key): self
    {
        return new self($this->path, $this->member($key, 'is_array'));
    }

    /** @return list<self> */
    public function objects(string $key): array
    {
        return array_map(($list = $this->object($key))->object(...), $list->keys());
    }

    /** @return list<string> */
    public function strings(string $key): array
    {
        return array_map(($list = $this->object($key))->string(...), $list->keys());
    }

    /** @return list<int> */
    public function ints(string $key): array
    {
        return array_map(($list = $this->object($key))->int(...), $list->keys());
    }

    public function fault(string $key): Failure
    {
        return new Failure("$this->path is not a stats file ('$key' is missing or wrong)");
    }

    /** @param callable(mixed): bool $isValid */
    private function member(string $key, callable $isValid): mixed
    {
        $value = $this->members[$key] ?? null;
        return $isValid($value) ? $value : throw $this->fault($key);
    }
}
