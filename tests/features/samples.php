<?php

declare(strict_types=1);

use Tracejit\Tests\Context;

return [
    'explain reads the whole of a stats file of version 1' => function (Context $t): void {
        $path = "$t->root/tests/samples/stats-1.json";
        $profile = json_decode(file_get_contents($path), true, flags: JSON_THROW_ON_ERROR)['profile'];
        $outcome = $t->exec([$t->php, '-n', "$t->root/cli/tracejit", 'explain', '--json', '--html', 'p.html', $path]);
        $t->same([0, ''], [$outcome->status, $outcome->stderr], 'how explain ends');

        $report = json_decode($outcome->stdout, true, flags: JSON_THROW_ON_ERROR);
        $t->same(array_sum(array_column($profile['totals'], 'samples')), $report['samples'], 'the samples');
        $t->same(round(array_sum(array_column($profile['totals'], 'seconds')), 6), $report['seconds'], 'the time');
        $t->same(1, count($report['findings']), 'the number of findings');
        $finding = $report['findings'][0];
        $t->same(
            ['engine_handler', '/srv/app/app.php', 10, 'total', round($profile['totals']['handler']['seconds'], 6)],
            [$finding['kind'], $finding['file'], $finding['line'], $finding['function'], $finding['seconds']],
        );
        $t->contains("is not compiled: it calls the engine's handler for `ASSIGN_OP`", $finding['cause']);

        $page = html_entity_decode(strip_tags(file_get_contents("{$t->folder()}/p.html")), ENT_QUOTES | ENT_HTML5);
        $region = $profile['regions'][0];
        $instructions = array_column(array_merge(...array_column($region['blocks'], 'instructions')), 'text');
        $t->true($instructions !== [], 'the sample has IR');
        foreach ([...$instructions, ...preg_grep('/^  \w/', explode("\n", $region['assembly']))] as $line) {
            $t->contains(trim($line), $page);
        }
    },
];
