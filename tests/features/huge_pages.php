<?php

declare(strict_types=1);

use Tracejit\Tests\Context;

$requireHeap = static function (Context $t): void {
    if ($t->sanitized) {
        $t->skip("the check needs the engine's allocator");
    }
};

// The kernel marks a mapping that has been advised, whether or not it has huge pages to give.
$countAdvised = static function (Context $t, array $ini, string $before = '') use ($requireHeap): int {
    if (!is_dir('/sys/kernel/mm/transparent_hugepage')) {
        $t->skip('this kernel has no huge pages');
    }
    $requireHeap($t);
    return (int) $t->run($before . '
        $advised = fn () => preg_match_all("/^VmFlags:.* hg/m", file_get_contents("/proc/self/smaps"));
        $atStart = $advised();
        $kept = array_map(fn ($size) => str_repeat("x", $size), [1 << 20, 1 << 20, 1 << 20, 9 << 20]);
        echo $advised() - $atStart;', $ini)->stdout;
};

return [
    'the heap grows by huge pages' => function (Context $t) use ($countAdvised): void {
        $t->true($countAdvised($t, []) >= 2, 'new chunks and the large block are advised');
    },

    'it does not with the option or the JIT off' => function (Context $t) use ($countAdvised): void {
        $t->same(0, $countAdvised($t, ['tracejit.huge_pages' => 0]), 'with the option off');
        $t->same(0, $countAdvised($t, ['tracejit.enable' => 0]), 'with the JIT off');
        $t->same(0, $countAdvised($t, [], 'ini_set("tracejit.enable", "0");'), 'after ini_set()');
    },

    'large blocks grow, shrink and outlive the JIT' => function (Context $t) use ($requireHeap): void {
        $requireHeap($t);
        $run = $t->matchesInterpreter('
            for ($text = "", $i = 0; $i < 300000; $i++) $text .= str_pad("$i", 40);
            $file = tmpfile();
            fwrite($file, $text, 3 << 20);
            rewind($file);
            $read = fread($file, 9 << 20);
            echo md5($text), md5($read);
            ini_set("tracejit.enable", "0");
            $text .= $read;
            unset($read);
            echo md5($text);');
        $t->true($run->ranCompiledCode(), 'compiled code ran');
    },

    'the pages of freed blocks serve later blocks and chunks' => function (Context $t) use ($requireHeap): void {
        $requireHeap($t);
        $run = $t->matchesInterpreter('
            for ($round = 1; $round < 12; $round++) {
                $dirty = str_repeat("\xff", $round * 2500000);
                for ($i = 0; $i < $round % 3; $i++) $dirty .= str_repeat("\xfe", 1500000);
                unset($dirty, $rows);
                for ($i = 0; $i < 30000 * ($round % 4); $i++) $rows[] = [$i, "row $i"];
                echo crc32(json_encode($rows ?? [])), " ", count(array_filter(array_fill(0, 200000, 0))), "\\n";
            }');
        $t->true($run->ranCompiledCode(), 'compiled code ran');
    },

    'a block that the system refuses is the same error' => function (Context $t) use ($requireHeap): void {
        $requireHeap($t);
        $run = $t->matchesInterpreter('echo strlen(str_repeat("x", 1 << 56));', ['memory_limit' => -1]);
        $t->contains('Out of memory', $run->stdout . $run->stderr);
    },
];
