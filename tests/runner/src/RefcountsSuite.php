<?php

declare(strict_types=1);

namespace Tracejit\Tests;

use Tracejit\Cli\TempFolder;

/**
 * Reference counts balance. Sanitizers do not see into generated code, and a wrong count seldom shows in the output.
 *
 * A probe looks at each program as it ends. The count of everything that a global reaches must be the interpreter's,
 * which shows one increment too many or too few. Then it destroys the globals, and the engine's heap must be no larger
 * than the interpreter's, which shows a leak of what nothing reaches. An early free of that is left to the sanitizer.
 */
final class RefcountsSuite implements Suite
{
    /** Under the 32 bytes of the smallest string, so that one leaked value is too much. */
    private const HEAP_TOLERANCE_BYTES = 24;
    private const VALUES = ['string' => 'str_repeat("x", $i)', 'array' => '[$i]', 'object' => 'new stdClass()'];
    /** A static property outlives the globals, as a miscounted reference would. */
    private const PLANTED = [
        'one reference too many' => '$value = VALUE; Holder::$kept = $jit ? $value : null;',
        'one reference too few' => '$value = VALUE; Holder::$kept = $jit ? null : $value;',
        'one leaked value' => 'Holder::$kept = $jit ? VALUE : null;',
    ];

    public function tests(Target $target): iterable
    {
        if ($target->sanitized) {
            yield 'all' => static fn () => throw new Skipped("the sanitizer build runs without the engine's heap");
            return;
        }
        foreach (self::PLANTED as $fault => $template) {
            foreach (self::VALUES as $type => $value) {
                $statements = str_replace('VALUE', $value, $template);
                yield "the probe notices $fault ($type)" => static fn () => self::notices($target, $statements);
            }
        }
        foreach (Programs::in($target, 'hazards', 'programs') as $name => $path) {
            yield $name => static function () use ($target, $path): void {
                if ($imbalance = self::imbalance($target, $path)) {
                    throw new Failed($imbalance);
                }
            };
        }
    }

    private static function notices(Target $target, string $statements): void
    {
        $folder = new TempFolder();
        $path = $folder->write('planted.php', <<<PHP
            <?php class Holder { public static \$kept; }
            \$jit = (bool) ini_get('tracejit.enable');
            for (\$i = 2; \$i < 6; \$i++) { $statements }
            PHP);
        self::imbalance($target, $path) ?? throw new Failed('the planted fault went unnoticed');
    }

    private static function imbalance(Target $target, string $path): ?string
    {
        // The module is loaded on both sides, as its mere presence changes the size of some of the engine's tables.
        $expected = self::probe($target, $path, ['tracejit.enable' => 0]);
        foreach ([Mode::Eager, Mode::Stress] as $mode) {
            $got = self::probe($target, $path, $mode->settings($target->seed));
            foreach ($expected['counts'] as $global => $counts) {
                $seen = $got['counts'][$global] ?? 'nothing';
                if ($seen !== $counts) {
                    return "[$mode->value] the counts under \$$global are $seen, expected $counts";
                }
            }
            $excess = $got['heap'] - $expected['heap'];
            if ($excess > self::HEAP_TOLERANCE_BYTES) {
                return "[$mode->value] $excess bytes more than on the interpreter are never freed";
            }
        }
        return null;
    }

    /**
     * @param array<string, int> $settings
     * @return array{counts: array<string, string>, heap: int}
     */
    private static function probe(Target $target, string $path, array $settings): array
    {
        $folder = new TempFolder();
        $report = "$folder->path/report";
        $probe = dirname(__DIR__) . '/refcount-probe.php';
        $settings += ['auto_prepend_file' => $probe, 'tracejit.exclude' => '*/refcount-probe.php'];
        $arguments = [...Programs::options($target, $path), $path];
        $run = $target->jit($arguments, false, $settings, ['REFCOUNT_REPORT' => $report]);
        if ($run->defect() !== null || !is_file($report)) {
            throw new Failed($run->defect() ?? "the probe did not report: {$run->complaint()}");
        }
        return unserialize(file_get_contents($report))
            ?? throw new Skipped('a fatal error ends it, after which the engine itself frees nothing');
    }
}
