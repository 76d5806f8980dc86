<?php

declare(strict_types=1);

use Tracejit\Cli\Outcome;
use Tracejit\Tests\Context;

// Runs two seeds on a PHP that does $ending, a shell command, in place of the second program.
$campaign = static function (Context $t, string $ending): Outcome {
    $php = $t->write('php', "#!/bin/sh\ncase \"\$*\" in *seed-2.php) $ending ;; esac\nexec '$t->php' \"\$@\"\n");
    chmod($php, 0755);
    $options = ['--php', $php, '--module', 'none', '--count', '2', '--keep', 'kept'];
    return $t->exec([$t->php, '-n', "$t->root/tests/generator/run", ...$options]);
};

return [
    'a crash of the interpreter is counted apart and does not fail' => function (Context $t) use ($campaign): void {
        $outcome = $campaign($t, 'ulimit -c 0; kill -ABRT $$');
        $t->same(0, $outcome->status, $outcome->stdout);
        $t->contains('ENGINE BUG seed 2', $outcome->stdout);
        $t->contains("1 crashed PHP itself, without the JIT: seeds 2\n1 passed, 0 failed", $outcome->stdout);
        $t->true(is_file("{$t->folder()}/kept/seed-2.php"), 'the program is kept');
    },
    'an invalid program fails' => function (Context $t) use ($campaign): void {
        $outcome = $campaign($t, 'exit 255');
        $t->same(1, $outcome->status, $outcome->stdout);
        $t->contains('1 passed, 1 failed', $outcome->stdout);
    },
];
