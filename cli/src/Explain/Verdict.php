<?php

declare(strict_types=1);

namespace Tracejit\Cli\Explain;

/** The opening of a report. A run is healthy only if it was seen, the JIT paid, and nothing else stands out. */
final class Verdict
{
    private const NOTABLE_SHARE = 0.15;
    /** Less than this can be any program's warm-up. */
    private const NOTABLE_SECONDS = 0.03;

    public readonly bool $isHealthy;
    public readonly string $text;

    /** @param list<Finding> $findings */
    public function __construct(Profile $profile, Balance $balance, array $findings)
    {
        $blindSpots = [...self::unseen($profile), ...self::off($profile)];
        $faults = $profile->isMostlyOff()
            ? []
            : [...self::causes($profile, $findings), ...self::warmUp($profile, $findings)];
        $this->isHealthy = $blindSpots === [] && $faults === [] && !$balance->isLoss();
        $this->text = implode(' ', [
            ...$blindSpots,
            ...$profile->isMostlyOff() ? [] : [$balance->sentence()],
            ...$faults,
            ...$this->isHealthy ? ['Healthy: nothing keeps the hot code from running at full speed.'] : [],
        ]);
    }

    /** @return list<string> */
    private static function unseen(Profile $profile): array
    {
        $unseen = $profile->unseenSeconds();
        return $unseen === 0.0 ? [] : [
            'About ' . Words::percent($unseen / (float) $profile->spentSeconds) . ' of the processor time ('
            . Words::duration($unseen) . ') was not seen, and what follows is only about the rest.',
        ];
    }

    /** @return list<string> */
    private static function off(Profile $profile): array
    {
        if ($profile->disabledReason === null) {
            return [];
        }
        $extent = match (true) {
            $profile->offSeconds === 0.0 && $profile->compilations > 0 => ' for some of the time',
            $profile->offProcesses === $profile->processes => '',
            default => ' for ' . Words::percent($profile->share($profile->offSeconds)) . ' of the time',
        };
        return ["tracejit was off$extent: $profile->disabledReason."];
    }

    /**
     * @param list<Finding> $findings
     * @return list<string>
     */
    private static function causes(Profile $profile, array $findings): array
    {
        return $findings === [] ? [] : [
            Words::count(count($findings), 'cause costs', 'causes cost') . ' about '
            . Words::percent($profile->share(array_sum(array_column($findings, 'seconds')))) . ' of the time.',
        ];
    }

    /**
     * @param list<Finding> $findings
     * @return list<string>
     */
    private static function warmUp(Profile $profile, array $findings): array
    {
        $isNotable = static fn (float $seconds): bool
            => $seconds >= self::NOTABLE_SECONDS && $profile->share($seconds) >= self::NOTABLE_SHARE;
        [$interpreted, $compiling] = [$profile->total('interpreter', 'exit'), $profile->total('compiler')];
        $sentences = [];
        if ($isNotable($interpreted)) {
            $sentences[] = Words::percent($profile->share($interpreted)) . ' of the time is in the interpreter'
                . ($findings === [] ? ', spread over code that is warming up or runs too little to be compiled.' : '.');
        }
        if ($isNotable($compiling)) {
            $sentences[] = 'Compiling takes ' . Words::percent($profile->share($compiling)) . ' of the time.';
        }
        return $sentences;
    }
}
