<?php

declare(strict_types=1);

namespace Tracejit\Tests;

use Tracejit\Cli\Ini;
use Tracejit\Cli\Process;
use Tracejit\Cli\TempFolder;

/** PHP source in, expected IR out. docs/testing.md describes the files in tests/lowering. */
final class LoweringSuite implements Suite
{
    private const REFRESH = 'tests/run --refresh lowering';
    /** Only functions get hot, and only the passes that clean up are on, so the IR is what the rules emit. */
    private const SETTINGS = [
        'tracejit.dump' => 'trace,ir',
        'tracejit.profile' => 'off',
        'tracejit.hot_func' => 2,
        'tracejit.hot_loop' => 1_000_000,
        'tracejit.hot_side_exit' => 1_000_000,
        'tracejit.disable_passes' => 'escape,hoist,bounds,ranges,divide,select,refcounts,dead_stores,peel',
    ];

    public function __construct(private readonly bool $refreshes)
    {
    }

    public function tests(Target $target): iterable
    {
        if ($target->sanitized) {
            yield 'all' => static fn () => throw new Skipped("the IR differs without PHP's own allocator");
            return;
        }
        $root = dirname(__DIR__, 3);
        $version = implode('.', array_slice(explode('.', $target->php->version()), 0, 2));
        $files = [];
        foreach (glob("$root/tests/lowering/*/*.txt") ?: [] as $path) {
            $name = basename(dirname($path)) . '/' . basename($path, '.txt');
            $files[$name] = $file = new LoweringFile($path);
            foreach ($file->cases as $case) {
                if (version_compare($version, $case->since(), '>=')) {
                    yield "$name: $case->title" => fn () => $this->check($target, $version, $file, $case);
                }
            }
        }
        // A refresh changes the expectations that this reads.
        if (!$this->refreshes) {
            yield 'every rule and every reason has a case' => (new LoweringCoverage($root, $files))->check(...);
        }
    }

    private function check(Target $target, string $version, LoweringFile $file, LoweringCase $case): void
    {
        $actual = IrListing::of(self::dump($target, $case), $case);
        $expected = $case->expectation($version);
        if ($actual === $expected) {
            return;
        }
        if (!$this->refreshes) {
            throw new Failed(self::difference($expected, $actual) . 'If the new IR is right, run: ' . self::REFRESH);
        }
        $case->expect($version, $actual);
        $file->save();
    }

    private static function dump(Target $target, LoweringCase $case): string
    {
        $folder = new TempFolder();
        $path = $folder->write('case.php', $case->program());
        $arguments = [...Programs::options($target, $path), ...self::extension($target, $case), $path];
        $settings = $case->settings() + self::SETTINGS;
        $requests = $case->option('requests');
        if ($requests !== null) {
            $target = $target->cgi() ?? throw new Skipped("there is no php-cgi beside {$target->php->binary()}");
            $arguments = ['-q', '-T', $requests, ...$arguments];
        }
        $run = $target->jit($arguments, $requests !== null || $case->option('opcache') !== null, $settings);
        if ($run->defect() !== null || $run->status !== 0) {
            throw new Failed($run->defect() ?? "{$run->ending()}\n$run->stdout");
        }
        return $run->stderr;
    }

    /** @return list<string> PHP's options for the extension that the case needs */
    private static function extension(Target $target, LoweringCase $case): array
    {
        $name = $case->option('extension');
        if ($name === 'call_observer') {
            return ['-d', 'extension=' . Neighbour::library($target, 'features/support/call_observer.c')];
        }
        foreach ($name === null ? [] : [[], Ini::arguments(['extension' => $name])] as $options) {
            if ($target->interpret([...$options, '--ri', $name], false)->status === 0) {
                return $options;
            }
        }
        return $name === null ? [] : throw new Skipped("this PHP has no $name extension");
    }

    private static function difference(string $expected, string $actual): string
    {
        $folder = new TempFolder();
        $files = [$folder->write('expected', "$expected\n"), $folder->write('actual', "$actual\n")];
        return "the IR differs\n"
            . Process::run(['diff', '-u', '--label', 'expected', '--label', 'actual', ...$files])->stdout;
    }
}
