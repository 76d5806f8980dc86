<?php

declare(strict_types=1);

namespace Tracejit\Cli;

/** tracejit's part of the user's cache folder. */
final class UserCache
{
    /** It is null for a user without a home, and need not exist yet. */
    public static function folder(): ?string
    {
        foreach ([(string) getenv('XDG_CACHE_HOME'), getenv('HOME') ? getenv('HOME') . '/.cache' : ''] as $folder) {
            // The XDG specification has a relative path ignored.
            if (str_starts_with($folder, '/')) {
                return "$folder/tracejit";
            }
        }
        return null;
    }
}
