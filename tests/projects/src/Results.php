<?php

declare(strict_types=1);

namespace Tracejit\Projects;

use Tracejit\Cli\Outcome;

/** What one run of a suite made of each test. It is read from the TeamCity log, which survives a crash. */
final class Results
{
    private const PASSED = 'passed';
    /** Messages show object ids, addresses and random names, which need not be the same in two runs. */
    private const FREE_TO_DIFFER = '/(?<=#)\d+|[0-9a-f]{8,}/';

    /** @var array<string, string> verdicts by the test's name */
    public readonly array $verdicts;
    /** The test that began and did not end. */
    public readonly ?string $unfinished;

    public function __construct(string $log, public readonly Outcome $outcome)
    {
        $verdicts = $repeats = [];
        $running = null;
        preg_match_all('/^##teamcity\[(test(?:Started|Failed|Ignored|Finished)) (.*)\]$/m', $log, $events);
        foreach ($events[1] as $index => $event) {
            $fields = self::fields($events[2][$index]);
            if ($event === 'testStarted') {
                $name = preg_replace('/^.*?::\\\\/s', '', $fields['locationHint'] ?? $fields['name']);
                $repeats[$name] = ($repeats[$name] ?? 0) + 1;
                $running = $repeats[$name] === 1 ? (string) $name : "$name (run $repeats[$name])";
                $verdicts[$running] = self::PASSED;
            } elseif ($event === 'testFinished') {
                $running = null;
            } else {
                $message = preg_replace(self::FREE_TO_DIFFER, 'N', $fields['message'] ?? '');
                $verdict = $event === 'testFailed' ? 'failed' : 'skipped';
                $verdicts[$running ?? $fields['name']] = "$verdict: $message";
            }
        }
        $this->verdicts = $verdicts;
        $this->unfinished = $running;
    }

    public function passed(): int
    {
        return count(array_keys($this->verdicts, self::PASSED, true));
    }

    /** Says why this run did not get through the suite; null if it did. */
    public function earlyEnd(): ?string
    {
        // PHPUnit exits with 1 after failed tests, and with 2 after errors in tests.
        if ($this->unfinished === null && $this->verdicts !== [] && $this->outcome->status <= 2) {
            return null;
        }
        return ($this->unfinished === null ? '' : "in $this->unfinished: ") . $this->outcome->complaint();
    }

    /** @return list<string> the tests whose verdict is not the same in both, or that only one has */
    public function differingFrom(self $other): array
    {
        $differing = array_diff_assoc($this->verdicts, $other->verdicts)
            + array_diff_key($other->verdicts, $this->verdicts);
        return array_keys($differing);
    }

    /** @return array<string, string> */
    private static function fields(string $text): array
    {
        preg_match_all("/(\\w+)='((?:[^'|]++|\\|.)*+)'/", $text, $fields);
        $escapes = ['|n' => "\n", '|r' => "\r", "|'" => "'", '|[' => '[', '|]' => ']', '||' => '|'];
        $unescape = static fn (string $value): string => strtr($value, $escapes);
        return array_combine($fields[1], array_map($unescape, $fields[2]));
    }
}
