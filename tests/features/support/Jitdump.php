<?php

declare(strict_types=1);

namespace Tracejit\Tests\Features;

use Tracejit\Tests\Context;

/** A process's jitdump, checked against the format as it is read, and then removed. */
final class Jitdump
{
    /** @var list<string> */
    public array $names = [];
    /** @var list<string> those of the line tables */
    public array $files = [];

    public function __construct(Context $t, int $process)
    {
        $path = "/tmp/jit-$process.dump";
        $t->true(is_file($path) && !is_link($path), "$path is a file");
        $bytes = file_get_contents($path);
        unlink($path);
        $t->same([0x4a695444, 1, 40, 62, 0, $process], array_values(unpack('V6', $bytes)), 'the header');
        for ($at = 40; $at < strlen($bytes); $at += $size) {
            ['kind' => $kind, 'size' => $size] = unpack('Vkind/Vsize', $bytes, $at);
            $payload = substr($bytes, $at + 16, $size - 16);
            $t->same($size - 16, strlen($payload), "a record's size");
            $kind === 0 ? $this->readLoad($t, $payload) : $this->readLines($t, $payload);
        }
    }

    private function readLoad(Context $t, string $payload): void
    {
        $load = unpack('x24/Psize/Pnumber/Z*name', $payload);
        $t->same(40 + strlen($load['name']) + 1 + $load['size'], strlen($payload), "a load's size");
        $t->same(count($this->names), $load['number'], "a load's number");
        $this->names[] = $load['name'];
    }

    private function readLines(Context $t, string $payload): void
    {
        $at = 16;
        for ($left = unpack('P', $payload, 8)[1]; $left > 0; $left--) {
            $this->files[] = $file = unpack('x16/Z*file', $payload, $at)['file'];
            $at += 16 + strlen($file) + 1;
        }
        $t->matches('/^\0{0,7}$/D', substr($payload, $at));
    }
}
