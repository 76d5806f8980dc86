<?php

declare(strict_types=1);

namespace Tracejit\Tests\Features;

use Tracejit\Cli\Outcome;
use Tracejit\Tests\Context;

/** A reader's machine: a checkout that is already built, tracejit installed and in php.ini, and an app.php. */
final class Manual
{
    private const APP = '<?php function sum($n) { for ($i = $sum = 0; $i < $n; $i++) $sum += $i % 7; return $sum; }
        for ($round = 0; $round < 300; $round++) $sum = sum(10000);
        echo $sum, "\n";';

    /** @var array<string, string> */
    private readonly array $environment;

    public function __construct(private readonly Context $t)
    {
        $home = $t->folder();
        // Copies, because these programs look for the module beside their own real place.
        $parts = array_map(static fn (string $name): string => "$t->root/$name", ['bench', 'cli', 'tests', 'try', 'version.txt']);
        $t->same(0, $t->exec(['cp', '-R', ...$parts, $home])->status, "cp's exit status");
        foreach (['build', 'install-packages'] as $alreadyDone) {
            chmod($t->write("scripts/$alreadyDone", "#!/bin/sh\n"), 0755);
        }
        $links = ['build/tracejit.so' => $t->module, 'bin/php' => $t->php, 'bin/tracejit' => "$home/cli/tracejit"];
        foreach (array_filter($links + ['bin/php-cgi' => $t->target->cgi()?->php->binary()]) as $link => $target) {
            unlink($t->write($link, ''));
            symlink($target, "$home/$link");
        }
        $t->write('app.php', self::APP);
        $this->environment = [
            'PATH' => "$home/bin:" . getenv('PATH'),
            'HOME' => $home,
            'PHPRC' => $t->write('php.ini', "extension=$home/build/tracejit.so\nopcache.jit_buffer_size=0"),
            'PHP_INI_SCAN_DIR' => '',
            'PHP_CONFIG' => $t->phpConfig(),
            'BUILD_DIR' => "$home/build",
        ];
    }

    /** The files for perf cannot go anywhere but /tmp. */
    public function __destruct()
    {
        foreach (glob('/tmp/{perf-*.map,jit-*.dump}', GLOB_BRACE) as $file) {
            if (str_contains((string) @file_get_contents($file), $this->t->folder())) {
                array_map(unlink(...), [$file, ...glob('/tmp/jitted-' . preg_replace('/\D/', '', $file) . '-*.so')]);
            }
        }
    }

    /** @return list<string> the commands in a page's `sh` blocks, without their comments */
    public static function commands(string $markdown): array
    {
        preg_match_all('/^ *```(?:sh|bash|shell)\n(.*?)^ *```/ms', $markdown, $blocks);
        $lines = explode("\n", preg_replace('/ *\\\\\n */', ' ', implode($blocks[1])));
        return array_values(array_filter(array_map(trim(...), preg_replace('/(^|\s)#.*/', '', $lines))));
    }

    public function type(string $command): Outcome
    {
        return $this->t->exec(['bash', '-e', '-o', 'pipefail', '-c', $command], $this->environment);
    }
}
