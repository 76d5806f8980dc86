<?php

declare(strict_types=1);

namespace Tracejit\Tests;

use Random\Engine\Mt19937;
use Random\Randomizer;

/** Spoils the files of a tracejit.cache_dir, mostly in ways that their checksum does not show. */
final class CacheDamage
{
    public const HEADER_BYTES = 20;
    private const CHECKSUM_AT = 16;

    private readonly Randomizer $random;

    public function __construct(int $seed)
    {
        $this->random = new Randomizer(new Mt19937($seed));
    }

    public function spoil(string $folder): void
    {
        foreach (glob("$folder/*.profiles") ?: [] as $path) {
            $bytes = (string) file_get_contents($path);
            if (strlen($bytes) <= self::HEADER_BYTES) {
                continue;
            }
            file_put_contents($path, match ($this->random->getInt(0, 9)) {
                0 => substr($bytes, 0, $this->random->getInt(0, strlen($bytes))),
                1 => self::mend(substr($bytes, 0, $this->random->getInt(self::HEADER_BYTES, strlen($bytes)))),
                2 => self::mend($this->flipAnyBits($bytes)),
                default => self::mend($this->flipWithinRecords($bytes)),
            });
        }
    }

    /** Gives the file the checksum of what it now holds. */
    public static function mend(string $bytes): string
    {
        return substr_replace($bytes, pack('V', crc32(substr($bytes, self::HEADER_BYTES))), self::CHECKSUM_AT, 4);
    }

    private function flipAnyBits(string $bytes): string
    {
        for ($flips = $this->random->getInt(1, 8); $flips > 0; $flips--) {
            $this->flip($bytes, $this->random->getInt(self::HEADER_BYTES, strlen($bytes) - 1), 7);
        }
        return $bytes;
    }

    /** The lengths stay, and so do the ends of numbers. Most records can then still be read, but say other things. */
    private function flipWithinRecords(string $bytes): string
    {
        $bytesPerFlip = 4 << $this->random->getInt(0, 6);
        for ($at = self::HEADER_BYTES; $at < strlen($bytes);) {
            // The fingerprint and the age.
            self::number($bytes, $at);
            self::number($bytes, $at);
            for ($part = 0; $part < 2; $part++) {
                $length = self::number($bytes, $at);
                for ($end = min($at + $length, strlen($bytes)); $at < $end; $at++) {
                    if ($this->random->getInt(1, $bytesPerFlip) === 1 && $this->isWorthFlipping($bytes[$at])) {
                        $this->flip($bytes, $at, 6);
                    }
                }
            }
        }
        return $bytes;
    }

    /** Many zeros are the lengths of lists, and to change one of those loses the whole record. */
    private function isWorthFlipping(string $byte): bool
    {
        return $byte !== "\0" || $this->random->getInt(0, 15) === 0;
    }

    private function flip(string &$bytes, int $at, int $highestBit): void
    {
        $bytes[$at] = chr(ord($bytes[$at]) ^ 1 << $this->random->getInt(0, $highestBit));
    }

    private static function number(string $bytes, int &$at): int
    {
        for ($value = $shift = 0; $at < strlen($bytes); $shift += 7) {
            $byte = ord($bytes[$at++]);
            $value |= ($byte & 0x7f) << $shift;
            if ($byte < 0x80) {
                break;
            }
        }
        return $value & PHP_INT_MAX >> 1;
    }
}
