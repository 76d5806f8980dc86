<?php

declare(strict_types=1);

namespace Tracejit\Tests;

/** Reads the compiler's tables from its source, so that a new rule, built-in or reason needs a lowering test. */
final class LoweringCoverage
{
    /** No supported version of PHP emits these. */
    private const UNREACHABLE = ['EXTNOP'];

    /** @param array<string, LoweringFile> $files by name, which is that of the rules' file below jit/lower */
    public function __construct(private readonly string $root, private readonly array $files)
    {
    }

    public function check(): void
    {
        $gaps = [...$this->rules(), ...$this->builtins(), ...$this->reasons()];
        if ($gaps !== []) {
            throw new Failed(implode("\n", $gaps));
        }
    }

    /** @return iterable<int, string> */
    private function rules(): iterable
    {
        $count = 0;
        foreach (glob("$this->root/jit/lower/*/*.cpp") ?: [] as $path) {
            $name = basename(dirname($path)) . '/' . basename($path, '.cpp');
            $lists = self::find('/^; lowered: (.*)$/m', self::expectations($this->files[$name]->cases ?? []));
            $lowered = [...explode(' ', str_replace('_', '', implode(' ', $lists))), ...self::UNREACHABLE];
            foreach (self::find('/\{(?:vm::)?Opcode::(\w+),\s+[a-z]\w+[,}]/', self::read($path)) as $opcode) {
                $count++;
                if (!in_array(strtoupper($opcode), $lowered, true)) {
                    yield "no case in tests/lowering/$name.txt lowers $opcode";
                }
            }
        }
        if ($count === 0) {
            yield 'jit/lower has no table of rules in the form that this check reads';
        }
    }

    /** @return iterable<int, string> */
    private function builtins(): iterable
    {
        $sources = '';
        foreach ($this->files['builtins/builtins']->cases as $case) {
            $sources .= str_contains(self::expectations([$case]), '; declined: ') ? '' : $case->source;
        }
        $names = self::find('/^ +\{"(\w+)", \d/m', self::read("$this->root/jit/lower/builtins/builtins.cpp"));
        foreach (array_diff($names, self::find('/(\w+)\(/', $sources)) as $name) {
            yield "no case in tests/lowering/builtins/builtins.txt lowers $name()";
        }
        if ($names === []) {
            yield 'jit/lower has no table of built-ins in the form that this check reads';
        }
    }

    /** @return iterable<int, string> */
    private function reasons(): iterable
    {
        $seen = self::find('/^; declined: (\w+)/m', self::expectations($this->files['core/declined']->cases));
        foreach (array_diff(self::reasonNames($this->root), $seen) as $reason) {
            yield "no case in tests/lowering/core/declined.txt is declined for $reason";
        }
    }

    /** @return non-empty-list<string> */
    public static function reasonNames(string $root): array
    {
        $table = self::find('/kDeclineNames = \{(.*?)\}/s', self::read("$root/jit/config/reasons.h"));
        return self::find('/"(\w+)"/', implode($table)) ?: throw new Failed('reasons.h has no kDeclineNames');
    }

    /** @param list<LoweringCase> $cases */
    private static function expectations(array $cases): string
    {
        $textOf = static fn (LoweringCase $case): string => implode("\n", $case->expectations());
        return implode("\n", array_map($textOf, $cases));
    }

    /** @return list<string> the first group of each match */
    private static function find(string $pattern, string $text): array
    {
        preg_match_all($pattern, $text, $matches);
        return $matches[1];
    }

    private static function read(string $path): string
    {
        return (string) file_get_contents($path);
    }
}
