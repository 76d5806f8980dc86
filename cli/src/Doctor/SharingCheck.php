<?php

declare(strict_types=1);

namespace Tracejit\Cli\Doctor;

/** Will a server's workers keep their compiled code, and share it? */
final class SharingCheck
{
    /** The module's words for a server that has nothing wrong, but has served nothing. */
    private const NOT_YET = "no script from opcache's shared memory has run yet";
    private const UNSHARED = 'Each worker compiles for itself, which takes longer and more memory';

    public function __construct(private readonly Info $info, private readonly IniFiles $ini)
    {
    }

    /** @return list<Finding> */
    public function findings(): array
    {
        $applies = !$this->info->isCli() && $this->info->moduleVersion() !== null;
        return $applies ? array_filter([$this->withoutOpcache() ?? $this->obstacle()]) : [];
    }

    /** @param IniLine ...$loaders a pool's own, for other extensions than tracejit */
    public static function ofPoolExtensions(IniLine ...$loaders): Finding
    {
        $what = self::UNSHARED . ': the pool loads an extension of its own, which each worker has at another address.';
        return Finding::warning($what, 'load it in php.ini', ...$loaders);
    }

    private function withoutOpcache(): ?Finding
    {
        $enable = $this->info->value('opcache.enable');
        return match (true) {
            $enable !== 'On' => Finding::warning(
                'Without opcache, compiled code lasts for only one request.',
                'write ' . ($enable === null ? 'zend_extension=opcache' : 'opcache.enable=1'),
                $this->ini->setting('opcache.enable'),
            ),
            $this->info->value('opcache.file_cache_only') === 'On' => Finding::warning(
                "Without opcache's shared memory, compiled code lasts for only one request.",
                'write opcache.file_cache_only=0',
                $this->ini->setting('opcache.file_cache_only'),
            ),
            default => null,
        };
    }

    private function obstacle(): ?Finding
    {
        $problem = $this->info->value('pool.problem');
        return match (true) {
            // A module that stays off never sets up the sharing.
            $this->info->disabledReason() !== null, in_array($problem, [null, 'none', self::NOT_YET], true) => null,
            str_starts_with($problem, 'tracejit.share') => Finding::warning(
                self::UNSHARED . ': tracejit.share is off.',
                'remove the line; a pool cannot turn on what is off when the server starts',
                $this->ini->setting('tracejit.share'),
            ),
            default => Finding::warning(
                self::UNSHARED . ": $problem.",
                "lift the server's limits on the size of files and on address space, and allow it memfd_create()",
            ),
        };
    }
}
