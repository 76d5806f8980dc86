<?php

declare(strict_types=1);

namespace Tracejit\Generator\Program;

/** xorshift64. It needs no multiplication, so it cannot overflow into a float on any version. */
final class Random
{
    private int $state;

    /** Streams of one seed are independent, so a new JIT mode does not change the programs. */
    public function __construct(int $seed, string $stream)
    {
        $this->state = unpack('P', md5("$stream $seed", true))[1] | 1;
    }

    public function between(int $low, int $high): int
    {
        $x = $this->state;
        $x ^= $x << 13;
        $x ^= ($x >> 7) & (PHP_INT_MAX >> 6);
        $this->state = $x ^= $x << 17;
        return $low + (($x >> 16) & 0xffffffffff) % ($high - $low + 1);
    }

    public function chance(int $percent): bool
    {
        return $this->between(0, 99) < $percent;
    }

    /**
     * @template T
     * @param non-empty-list<T> $items
     * @return T
     */
    public function pick(array $items): mixed
    {
        return $items[$this->between(0, count($items) - 1)];
    }

    /**
     * @template T
     * @param list<T> $items
     * @return list<T>
     */
    public function shuffled(array $items): array
    {
        for ($i = count($items) - 1; $i > 0; $i--) {
            $j = $this->between(0, $i);
            [$items[$i], $items[$j]] = [$items[$j], $items[$i]];
        }
        return $items;
    }
}
