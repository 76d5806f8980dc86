<?php

declare(strict_types=1);

namespace Tracejit\Tests;

use Tracejit\Cli\Failure;
use Tracejit\Cli\Process;
use Tracejit\Cli\TempFolder;

/** Lets every PHP that this process starts from now on load the sanitizer build. Keep the object while they run. */
final class SanitizerEnvironment
{
    private readonly TempFolder $folder;

    public function __construct()
    {
        $this->folder = new TempFolder();
        foreach (self::variables($this->folder->path) as $name => $value) {
            putenv("$name=$value");
        }
    }

    /**
     * The same environment, for giving to single processes.
     *
     * @param string $folder gets a library that they preload
     * @return array<string, string>
     */
    public static function variables(string $folder): array
    {
        if (strpbrk($folder, ' :') !== false) {
            throw new Failure("LD_PRELOAD cannot name a file in '$folder'; use a folder without spaces or colons");
        }
        $shim = "$folder/asan-shim.so";
        self::compiler('-shared', '-fPIC', dirname(__DIR__) . '/asan-shim.cpp', '-o', $shim);
        $runtime = self::compiler('-print-file-name=libasan.so');
        if (!is_file($runtime)) {
            throw new Failure('the compiler has no libasan.so; the sanitizer build needs GCC');
        }
        return [
            // The runtime looks for the C++ library's `throw` only once, at start-up.
            'LD_PRELOAD' => "$shim $runtime libstdc++.so.6",
            // Each value gets a malloc block of its own; tracking them keeps memory_limit working.
            'USE_ZEND_ALLOC' => '0',
            'USE_TRACKED_ALLOC' => '1',
            // Keeps the module mapped, so that reports can name its functions.
            'ZEND_DONT_UNLOAD_MODULES' => '1',
            // PHP and its libraries leak at exit by design; the refcounts suite finds the leaks that matter.
            'ASAN_OPTIONS' => 'detect_leaks=0:verify_asan_link_order=0:allocator_may_return_null=1:abort_on_error=1',
            'UBSAN_OPTIONS' => 'print_stacktrace=1:abort_on_error=1',
        ];
    }

    private static function compiler(string ...$arguments): string
    {
        $outcome = Process::run([getenv('CXX') ?: 'c++', ...$arguments]);
        return $outcome->status === 0
            ? trim($outcome->stdout)
            : throw new Failure("the compiler fails: {$outcome->complaint()}");
    }
}
