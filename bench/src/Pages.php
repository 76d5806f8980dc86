<?php

declare(strict_types=1);

namespace Tracejit\Bench;

use Tracejit\Cli\Failure;
use Tracejit\Cli\Outcome;
use Tracejit\Soak\Connection;

/** The pages of a site. Every reply must equal the first one to its query. */
final class Pages
{
    /** @var array<string, string> */
    private array $firstReplies = [];

    /**
     * @param non-empty-list<string> $queries each a query string, or a path that starts with a slash
     * @param array<string, string> $params further CGI variables
     * @param string $proof text that shows a reply to be the whole page
     * @param ?string $varying a pattern for the parts of a reply that vary
     */
    public function __construct(
        private readonly string $script,
        private readonly array $queries,
        private readonly array $params,
        private readonly string $proof,
        private readonly ?string $varying,
    ) {
        if ($varying !== null && @preg_match($varying, '') === false) {
            throw new Failure("'$varying' is not a regular expression with delimiters");
        }
    }

    public function request(Connection $connection, int $number): void
    {
        $query = $this->queryOf($number);
        $name = '/' . basename($this->script);
        $uri = str_starts_with($query, '/') ? $query : "$name?$query";
        $connection->send($this->script, explode('?', $uri, 2)[1] ?? '', params: $this->params + [
            'SERVER_NAME' => 'localhost',
            'HTTP_HOST' => 'localhost',
            'DOCUMENT_ROOT' => dirname($this->script),
            'REMOTE_ADDR' => '127.0.0.1',
            'SCRIPT_NAME' => $name,
            'REQUEST_URI' => $uri,
            'CONTENT_TYPE' => '',
        ]);
    }

    public function check(string $engine, int $number, ?string $reply): void
    {
        $query = $this->queryOf($number);
        if ($reply === null || !str_contains($reply, $this->proof)) {
            throw new Failure("$engine does not serve '$query': it gives " . Outcome::excerpt((string) $reply, 0));
        }
        $reply = $this->varying === null ? $reply : (string) preg_replace($this->varying, '', $reply);
        if ($reply !== ($this->firstReplies[$query] ??= $reply)) {
            throw new Failure("$engine gives a different reply to '$query'");
        }
    }

    private function queryOf(int $number): string
    {
        return $this->queries[$number % count($this->queries)];
    }
}
