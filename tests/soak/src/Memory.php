<?php

declare(strict_types=1);

namespace Tracejit\Soak;

/** The most memory that a server has had in each quarter of a run. */
final class Memory
{
    private const MOST_PRIVATE_GROWTH_KIB = 2048;
    /** How many generations are alive at a look is a matter of chance. */
    private const MOST_SHARED_GROWTH_KIB = 8192;

    /** @var list<int> of any one process */
    public array $privateKib = [0, 0, 0, 0];
    /** @var list<int> */
    public array $sharedKib = [0, 0, 0, 0];

    /** @param int $threads how many workers one process holds */
    public function __construct(private readonly int $threads)
    {
    }

    public function measure(Server $server, int $quarter): void
    {
        foreach ($server->workers() as $worker) {
            preg_match('/^RssAnon:\s+(\d+)/m', (string) @file_get_contents("/proc/$worker/status"), $size);
            $this->privateKib[$quarter] = max($this->privateKib[$quarter], (int) ($size[1] ?? 0));
        }
        $this->sharedKib[$quarter] = max($this->sharedKib[$quarter], $server->sharedKib());
    }

    public function keepsGrowing(): bool
    {
        $growth = static fn (array $quarters): int => array_pop($quarters) - max($quarters);
        return $growth($this->privateKib) > $this->threads * self::MOST_PRIVATE_GROWTH_KIB
            || $growth($this->sharedKib) > self::MOST_SHARED_GROWTH_KIB;
    }
}
