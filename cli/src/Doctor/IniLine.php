<?php

declare(strict_types=1);

namespace Tracejit\Cli\Doctor;

/** One line of an ini file, one of an FPM pool, or one -d option. */
final class IniLine
{
    /** Empty if the line sets nothing. */
    public readonly string $name;
    public readonly string $value;
    /** Whether it has the form php_value[name] = value. */
    public readonly bool $isOfPool;

    /**
     * @param string $place the file and the line's number
     * @param ?string $ignoredBecause why PHP does not apply it, even if it is well-formed
     */
    public function __construct(
        public readonly string $place,
        public readonly string $text,
        public readonly ?string $ignoredBecause = null,
    ) {
        $parsed = @parse_ini_string($text) ?: [];
        $this->isOfPool = is_array(current($parsed))
            && preg_match('/^php_(admin_)?(value|flag)$/D', (string) key($parsed));
        $parsed = $this->isOfPool ? current($parsed) : $parsed;
        $this->name = (string) array_key_first($parsed);
        $this->value = is_string($parsed[$this->name] ?? null) ? $parsed[$this->name] : '';
    }

    public function loadsExtension(): bool
    {
        return in_array(strtolower($this->name), ['extension', 'zend_extension'], true);
    }

    public function loadsTracejit(): bool
    {
        return $this->loadsExtension() && stripos(basename($this->value), 'tracejit') !== false;
    }

    /** With escapes for all but plain ASCII, which shows up no-break spaces and typographic quotes. */
    public function quoted(): string
    {
        $escape = static fn (array $byte): string => sprintf('\x%02X', ord($byte[0]));
        return "$this->place: " . preg_replace_callback('/[^\t -~]/', $escape, trim($this->text));
    }
}
