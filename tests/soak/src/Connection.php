<?php

declare(strict_types=1);

namespace Tracejit\Soak;

use Tracejit\Cli\Failure;

/** A FastCGI client's connection to a Unix socket. */
final class Connection
{
    private const BEGIN_REQUEST = 1;
    private const END_REQUEST = 3;
    private const PARAMS = 4;
    private const STDIN = 5;
    private const STDOUT = 6;
    private const RESPONDER = 1;
    private const MOST_RECORD_BYTES = 0xfff8;
    private const PATIENCE_SECONDS = 30;

    /** @var resource */
    public readonly mixed $stream;

    public function __construct(string $socket, private readonly bool $keepAlive = false)
    {
        $this->stream = @stream_socket_client("unix://$socket", error_message: $error)
            ?: throw new Failure("cannot connect to $socket: $error");
        stream_set_timeout($this->stream, self::PATIENCE_SECONDS);
    }

    /**
     * A body makes it a POST.
     *
     * @param array<string, string> $params further CGI variables
     */
    public function send(string $script, string $query = '', string $body = '', array $params = []): self
    {
        $params += [
            'SCRIPT_FILENAME' => $script,
            'QUERY_STRING' => $query,
            'REQUEST_METHOD' => $body === '' ? 'GET' : 'POST',
            'CONTENT_TYPE' => 'application/octet-stream',
            'CONTENT_LENGTH' => (string) strlen($body),
        ];
        $pairs = '';
        foreach ($params as $name => $value) {
            $pairs .= pack('NN', strlen($name) | 1 << 31, strlen($value) | 1 << 31) . $name . $value;
        }
        $begin = self::record(self::BEGIN_REQUEST, pack('nCx5', self::RESPONDER, (int) $this->keepAlive));
        // A worker that dies meanwhile shows as a missing reply.
        @fwrite($this->stream, $begin . self::records(self::PARAMS, $pairs) . self::records(self::STDIN, $body));
        // Otherwise the worker waits for this end to close.
        if (!$this->keepAlive) {
            stream_socket_shutdown($this->stream, STREAM_SHUT_WR);
        }
        return $this;
    }

    /** Waits for the reply and gives its body; null if the connection ends or times out first. */
    public function receive(): ?string
    {
        $output = '';
        while (strlen($header = $this->read(8)) === 8) {
            ['type' => $type, 'size' => $size, 'padding' => $padding] = unpack('x/Ctype/x2/nsize/Cpadding', $header);
            $content = substr($this->read($size + $padding), 0, $size);
            if ($type === self::END_REQUEST) {
                return explode("\r\n\r\n", $output, 2)[1] ?? $output;
            }
            $output .= $type === self::STDOUT ? $content : '';
        }
        return null;
    }

    private function read(int $bytes): string
    {
        return $bytes === 0 ? '' : (string) @stream_get_contents($this->stream, $bytes);
    }

    private static function records(int $type, string $content): string
    {
        $chunks = [...str_split($content, self::MOST_RECORD_BYTES), ''];
        return implode(array_map(static fn (string $chunk): string => self::record($type, $chunk), $chunks));
    }

    private static function record(int $type, string $content): string
    {
        return pack('CCnnx2', 1, $type, 1, strlen($content)) . $content;
    }
}
