<?php

declare(strict_types=1);

use Tracejit\Cli\Explain\Causes\EngineHandlers;
use Tracejit\Tests\Context;
use Tracejit\Tests\LoweringCoverage;

$slowUnion = <<<'PHP'
    <?php
    function total(array $options) {
        for ($i = 0, $all = []; $i < 3000000; $i++) {
            $all += $options;
        }
        return $all;
    }
    total(['size' => 12]);
    PHP;

return [
    'the status, phpinfo() and the stats file count by reason' => function (Context $t) use ($slowUnion): void {
        $run = $t->run("$slowUnion echo json_encode(tracejit_status()['declined']), PHP_EOL; phpinfo(INFO_MODULES);");
        $t->same(['operand_types' => 1], $run->stats['declined'], 'the group in the stats file');
        $t->same('{"operand_types":1}', strtok($run->stdout, "\n"), 'the group in the status');
        $t->matches('/^declined\b.*\boperand_types\D+1$/m', $run->stdout);
    },

    'the group is empty if every opline is native' => function (Context $t): void {
        $run = $t->run('for ($i = $sum = 0; $i < 5000; $i++) $sum += $i;');
        $t->same([true, []], [$run->ranCompiledCode(), $run->stats['declined']]);
    },

    'the profile has the reason on its line, and explain gives it' => function (Context $t) use ($slowUnion): void {
        if ($t->sanitized) {
            $t->skip('the sanitizers change where the time goes');
        }
        $path = "{$t->folder()}/stats.json";
        $run = $t->run($slowUnion, ['tracejit.stats_file' => $path, 'tracejit.profile' => 'full']);
        $lines = array_column($run->stats['profile']['functions'], 'lines', 'name')['total'];
        $fact = array_column(array_column($lines, 'facts', 'line')[4], null, 'kind')['declined'];
        $t->same(['ASSIGN_OP', ['operand_types']], [$fact['subject'], $fact['values']]);
        $t->contains(
            "is not compiled, since it has no native form for the types that it gets: it calls the engine's handler",
            preg_replace('/\s+/', ' ', $t->exec([$t->php, '-n', "$t->root/cli/tracejit", 'explain', $path])->stdout),
        );
    },

    'the manual and explain have words for every reason' => function (Context $t): void {
        $reasons = LoweringCoverage::reasonNames($t->root);
        $table = $t->matches('/^\| Key in `declined`.*?\n\n/ms', file_get_contents("$t->root/docs/ini.md"))[0];
        preg_match_all('/^\| `(\w+)`/m', $table, $rows);
        $t->same($reasons, $rows[1], 'the list in docs/ini.md');
        $words = (new ReflectionClassConstant(EngineHandlers::class, 'REASONS'))->getValue();
        $t->same($reasons, array_keys($words), "explain's list");
    },
];
