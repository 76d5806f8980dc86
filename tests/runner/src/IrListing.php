<?php

declare(strict_types=1);

namespace Tracejit\Tests;

/** Turns a dump into a short text that is the same in every run, and on every build of one version of PHP. */
final class IrListing
{
    /** From the load of the place for the result to the end of the function. */
    private const RETURN = '/^  (%\d+) = load\.i64 \[frame\+16\] .*?^  return\n/ms';
    /** Only an engine that delays the error at the memory limit needs this after a direct call of a built-in. */
    private const MEMORY_CHECK = '/^  (%\d+) = load\.u32 \[engine\(\w+\)\+\d+\] alias 0x20\n'
        . '  branch\.eq \1, 0 -> (b\d+), (b\d+)\n\2:\n/m';
    /** Addresses that are printed without a lifetime vary by run, and the tag of a reference varies by release. */
    private const STAND_INS = [
        '/(@[^\s(]*)\(0x\w+\)/' => '$1',
        '/^( +guard\.stack.* flags) \d+/m' => '$1 limit',
        '/ 0x[0-9a-f]{11,12}\b/' => ' address',
        '/ (266|778)\b/' => ' reference_tag',
    ];

    /** @var array<string, array<string, int>> by kind, then by what the number stands for */
    private array $numbers = [];

    /** @param string $dump of the stages `trace` and `ir` */
    public static function of(string $dump, LoweringCase $case): string
    {
        [$function, $show] = [$case->option('region') ?? 'f', $case->option('show')];
        $name = self::namePattern($function);
        preg_match_all("/^tracejit: region \\d+ $name.*\\n((?:(?:b\\d|  |; ).*\\n)+)/m", $dump, $regions);
        if ($regions[1] === []) {
            throw new Failed("$function was not compiled\n" . substr($dump, 0, 2000));
        }
        $inlined = self::namePattern($case->option('inlined') ?? $function);
        preg_match_all("/^trace: +(?:$name|$inlined)\\S*:\\d+ (\\w+)/m", $dump, $recorded);
        preg_match_all('/^; declined: (\w+) at \S+ (\w+)$/m', implode($regions[1]), $declined, PREG_SET_ORDER);
        $notes = array_map(static fn (array $note): string => "; declined: $note[1] $note[2]", $declined);
        $lowered = array_diff(array_unique($recorded[1]), array_column($declined, 2));
        $graphs = array_map(static fn (string $ir): string => (new self())->graph($ir, $show), $regions[1]);
        return implode("\n", [
            rtrim('; lowered: ' . implode(' ', $lowered)),
            ...array_unique($notes),
            ...($show === 'opcodes' ? [] : $graphs),
        ]);
    }

    /** Matches the function in any class or namespace. */
    private static function namePattern(string $function): string
    {
        return '(?:\S*(?:::|\\\\))?' . preg_quote($function, '/') . '(?!\w)';
    }

    private function graph(string $dump, ?string $show): string
    {
        preg_match_all('/^; exit (\d+): (\w+) at \S+ (\w+)$/m', $dump, $notes, PREG_SET_ORDER);
        $exits = array_column($notes, null, 1);
        $ir = self::withoutMemoryChecks((string) preg_replace('/^;.*\n/m', '', $dump));
        if ($show !== 'return') {
            $ir = self::replace(self::RETURN, self::shortReturn(...), $ir);
        }
        $nameExit = static fn (array $m): string => "exit({$exits[$m[1]][2]} {$exits[$m[1]][3]})";
        return rtrim($this->renumbered($this->withStandIns(self::replace('/\bexit (\d+)/', $nameExit, $ir))));
    }

    private static function withoutMemoryChecks(string $ir): string
    {
        while (preg_match(self::MEMORY_CHECK, $ir, $check) === 1) {
            [$before, $after] = explode($check[0], $ir, 2);
            preg_match_all('/^b\d+/m', $before, $labels);
            $patterns = ["/^$check[3] cold:\\n  exit .*\\n/m", "/\\b$check[2]\\b/"];
            $ir = (string) preg_replace($patterns, ['', (string) end($labels[0])], $before . $after);
        }
        return $ir;
    }

    /** @param array<int, string> $match of RETURN */
    private static function shortReturn(array $match): string
    {
        // The result goes to the caller's place, or else to a scratch frame.
        $place = preg_match("/^  (%\\d+) = select\\.ne $match[1], 0, $match[1],/m", $match[0], $select) === 1
            ? $select[1]
            : $match[1];
        preg_match_all("/^  store\\.\\w+ \\[$place(?:\\+8)?\\], (\\S+)/m", $match[0], $stores);
        return '  return ' . implode(', ', $stores[1]) . "\n";
    }

    private function withStandIns(string $ir): string
    {
        $ir = (string) preg_replace(array_keys(self::STAND_INS), self::STAND_INS, $ir);
        // The layout of the engine's globals depends on how PHP was configured.
        $field = fn (array $m): string => "[$m[1].field{$this->number($m[1], $m[2])}]";
        $ir = self::replace('/\[(engine\(\w+\))\+(\d+)\]/', $field, $ir);
        $address = fn (array $m): string => $m[1] . $this->number($m[1], $m[2]);
        return self::replace('/\b(engine|shared|process|request)\((0x\w+)\)/', $address, $ir);
    }

    private function renumbered(string $ir): string
    {
        // Definitions are numbered first, since a phi or a jump may name a later one.
        preg_match_all('/^(?|  (%)(\d+) =|(b)(\d+))/m', $ir, $definitions, PREG_SET_ORDER);
        foreach ($definitions as [, $kind, $id]) {
            $this->number($kind, $id);
        }
        $rename = fn (array $m): string => $m[1] . $this->number($m[1], $m[2]);
        return self::replace('/(%|(?<![\w$])b)(\d+)\b/', $rename, $ir);
    }

    private function number(string $kind, string $id): int
    {
        return $this->numbers[$kind][$id] ??= count($this->numbers[$kind] ?? []);
    }

    /** @param \Closure(array<int, string>): string $replacement */
    private static function replace(string $pattern, \Closure $replacement, string $text): string
    {
        return preg_replace_callback($pattern, $replacement, $text) ?? throw new Failed(preg_last_error_msg());
    }
}
