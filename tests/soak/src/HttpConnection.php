<?php

declare(strict_types=1);

namespace Tracejit\Soak;

use Tracejit\Cli\Failure;

/** One request to a web server whose document root holds the script. */
final class HttpConnection
{
    private const PATIENCE_SECONDS = 30;

    /** @var resource */
    public readonly mixed $stream;

    public function __construct(string $address)
    {
        $this->stream = @stream_socket_client("tcp://$address", error_message: $error)
            ?: throw new Failure("cannot connect to $address: $error");
        stream_set_timeout($this->stream, self::PATIENCE_SECONDS);
    }

    public function send(string $script, string $query = ''): self
    {
        // A worker that dies meanwhile shows as a missing reply.
        @fwrite($this->stream, 'GET /' . basename($script) . "?$query HTTP/1.0\r\n\r\n");
        return $this;
    }

    /** Waits for the reply and gives its body; null if the connection ends or times out first. */
    public function receive(): ?string
    {
        return explode("\r\n\r\n", (string) @stream_get_contents($this->stream), 2)[1] ?? null;
    }
}
