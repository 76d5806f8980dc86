<?php

declare(strict_types=1);

namespace Tracejit\Cli;

/** A subcommand of `tracejit`. */
interface Command
{
    /** One line for the list of subcommands. */
    public function summary(): string;

    /**
     * @param list<string> $words what follows the subcommand's name
     * @return int the exit status
     */
    public function run(array $words): int;
}
