<?php

declare(strict_types=1);

namespace Tracejit\Tests\Features;

use Tracejit\Cli\Ini;
use Tracejit\Cli\Php;
use Tracejit\Cli\TempFolder;
use Tracejit\Soak\Connection;
use Tracejit\Soak\Server;
use Tracejit\Tests\Context;

require_once __DIR__ . '/../../soak/autoload.php';

/** Files served with opcache, by one worker unless more are asked for: FPM's, or php-cgi where this PHP has no FPM. */
final class Site
{
    private const MOST_WARM_UP_REQUESTS = 1500;
    private const STEADY_REQUESTS = 8;
    /** What a request to a warm site must run compiled. */
    private const LEAST_OPLINES = 1000;

    public readonly string $root;
    public readonly Server $server;
    /** The pool that gets the requests. */
    public string $pool = 'www';
    /** If set, the requests go over it, and so to one worker. */
    private ?Connection $pinned = null;

    private readonly TempFolder $folder;
    /** @var list<string> without immediate repetitions, since engines need different numbers of requests to warm up */
    private array $replies = [];
    private int $writes = 0;

    /**
     * @param array<string, string> $files
     * @param array<string, string|int> $ini in which {root} is the site's folder
     * @param ?array<string, array<string, string|int>> $pools FPM's; with them the test is skipped if there is no FPM
     * @param array<string, string> $env
     */
    public function __construct(
        private readonly Context $t,
        array $files,
        array $ini = [],
        ?array $pools = null,
        public readonly bool $hasJit = true,
        int $workers = 1,
        array $env = [],
    ) {
        $this->folder = new TempFolder();
        $this->root = $this->folder->path;
        foreach ($files + ['status.php' => 'echo json_encode(tracejit_status());'] as $name => $source) {
            $this->write($name, $source);
        }
        $ini += ['opcache.revalidate_freq' => 0, 'display_errors' => 1, 'html_errors' => 0];
        $ini += ['tracejit.verify' => 1, 'tracejit.count_oplines' => 1];
        $fpm = Server::findFpm($t->php);
        $php = self::php($t, $fpm ?? ($pools === null ? null : $t->skip('this PHP has no FPM')));
        $command = [
            ...$hasJit ? $php->tracejit(true) : $php->interpreter(true),
            ...str_replace('{root}', $this->root, Ini::arguments($ini)),
        ];
        $this->server = $fpm === null
            ? Server::cgi($command, $workers > 1 ? $workers : 0, env: $env)
            : Server::fpm($command, $pools ?? ['www' => ['pm.max_children' => $workers]], $env);
    }

    /** The site as one worker serves it, which takes no other requests for as long as the result lasts. */
    public function worker(string $pool = 'www'): self
    {
        $worker = clone $this;
        $worker->pinned = $this->server->connect($pool, keepAlive: true);
        return $worker;
    }

    public function __destruct()
    {
        // A worker that waits on a connection would hold up the server's end.
        $this->pinned = null;
    }

    /**
     * Plays a scenario on the interpreter, at the default thresholds and eagerly, and asserts the same replies.
     *
     * @param array<string, string> $files
     * @param \Closure(self): void $scenario
     * @param array<string, string|int> $ini
     * @param ?array<string, array<string, string|int>> $pools
     */
    public static function compare(
        Context $t,
        array $files,
        \Closure $scenario,
        array $ini = [],
        ?array $pools = null,
    ): void {
        $scenario($reference = new self($t, $files, $ini, $pools, hasJit: false));
        $t->lacks('Parse error', implode($reference->replies));
        foreach (['default' => [], 'eager' => Context::EAGER] as $mode => $thresholds) {
            $scenario($site = new self($t, $files, $thresholds + $ini, $pools));
            foreach (array_map(null, $reference->replies, $site->replies) as $number => [$expected, $reply]) {
                $t->same($expected, $reply, "distinct reply $number in the $mode mode");
            }
            $t->same(0, $site->status()['internal_errors'], 'internal_errors');
            $t->same([], $site->server->crashes(), "the server's complaints");
        }
    }

    /** Each write gets another time, which is how opcache tells versions apart. */
    public function write(string $name, string $source): void
    {
        touch($this->folder->write($name, "<?php $source"), 1_000_000_000 + ++$this->writes);
    }

    /**
     * @param string $url a file and any query
     * @param array<string, string> $params
     */
    public function request(string $url, string $body = '', array $params = [], ?Connection $over = null): string
    {
        $reply = $this->fetch($url, $body, $params, $over);
        if ($reply !== end($this->replies)) {
            $this->replies[] = $reply;
        }
        return $reply;
    }

    /** @return array<string, mixed> the worker's */
    public function status(): array
    {
        return json_decode($this->fetch('status.php'), true, flags: JSON_THROW_ON_ERROR);
    }

    /** Repeats a request until several in a row run compiled code and compile nothing, and gives the last reply. */
    public function warm(string $url = 'index.php'): string
    {
        if (!$this->hasJit) {
            $this->request($url);
            return $this->request($url);
        }
        $this->request($url);
        $after = $this->status();
        for ($count = $steady = 0; $steady < self::STEADY_REQUESTS; $count++) {
            if ($count === self::MOST_WARM_UP_REQUESTS) {
                $this->t->fail("$url does not come to reuse its code: " . json_encode([$reply, $before, $after]));
            }
            [$before, $reply, $after] = [$after, $this->request($url), $this->status()];
            $oplines = ($after['compiled_oplines'] ?? 0) - ($before['compiled_oplines'] ?? 0);
            $isReused = $after['lasting_regions'] > 0 && $after['traces_compiled'] === $before['traces_compiled'];
            $steady = $isReused && $oplines >= self::LEAST_OPLINES ? $steady + 1 : 0;
        }
        return $reply;
    }

    /** Asserts that a counter has moved; the interpreter has none. */
    public function counted(string $key): void
    {
        if ($this->hasJit) {
            $this->t->true($this->status()[$key] > 0, "there are $key");
        }
    }

    /** @param array<string, string> $params */
    private function fetch(string $url, string $body = '', array $params = [], ?Connection $over = null): string
    {
        [$file, $query] = explode('?', $url, 2) + [1 => ''];
        $over ??= $this->pinned ?? $this->server->connect($this->pool);
        $reply = $over->send("$this->root/$file", $query, $body, $params)->receive()
            ?? $this->t->fail("$url got no reply\n" . substr($this->server->log(), -2000));
        return str_replace($this->root, '', $reply);
    }

    private static function php(Context $t, ?string $fpm): Php
    {
        static $php;
        return $php ??= $fpm !== null
            ? Php::isolated($fpm, $t->module)
            : $t->target->cgi()?->php ?? $t->skip('neither FPM nor php-cgi is installed');
    }
}
