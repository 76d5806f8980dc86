<?php

declare(strict_types=1);

namespace Tracejit\Generator\Runner;

/** The folder in which a program counts its requests and writes its files. Messages name it, so all runs share it. */
final class RequestState
{
    /** The programs in tests/requests read the same variable, so a shrunk case can go there as it is. */
    private const VARIABLE = 'HAZARD_STATE';

    public function __construct(private readonly string $folder)
    {
    }

    /**
     * Runs a server that starts without any state, and leaves none.
     *
     * @param non-empty-list<string> $command
     * @param array<string, string> $environment
     */
    public function serve(array $command, float $timeout, array $environment): Process
    {
        $this->remove();
        mkdir($this->folder);
        try {
            return new Process($command, $timeout, [self::VARIABLE => $this->folder] + $environment);
        } finally {
            $this->remove();
        }
    }

    /** What does the same in a shell, when put before the command. */
    public function shellPrefix(): string
    {
        $folder = escapeshellarg($this->folder);
        return "rm -rf $folder; mkdir $folder; " . self::VARIABLE . "=$folder ";
    }

    private function remove(): void
    {
        clearstatcache();
        if (is_dir($this->folder)) {
            foreach (array_diff(scandir($this->folder), ['.', '..']) as $name) {
                unlink("$this->folder/$name");
            }
            rmdir($this->folder);
        }
    }
}
