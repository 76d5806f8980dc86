<?php

declare(strict_types=1);

namespace Tracejit\Cli\Explain;

/** A report as one page, which has no scripts and loads nothing. */
final class HtmlPage
{
    private const LEAST_SHARE_OF_REGION = 0.01;
    private const MOST_REGIONS = 12;

    private readonly AnnotatedSource $source;

    public function __construct(private readonly Report $report)
    {
        $this->source = new AnnotatedSource($report);
    }

    public function render(): string
    {
        $report = $this->report;
        $subject = Html::text(Words::path($report->subject));
        $style = file_get_contents(__DIR__ . '/page.css');
        $health = $report->verdict->isHealthy ? 'good' : 'bad';
        $verdict = Html::text($report->verdict->text);
        $tables = new Tables($report, $this->source);
        $flames = new FlameGraph($report, $this->source);
        $extent = Html::text($report->extent());
        $caveats = implode(array_map(
            static fn (string $caveat): string => '<p class="note">' . Html::sentence($caveat) . '</p>',
            $report->caveats(),
        ));
        return <<<HTML
            <!DOCTYPE html>
            <html lang="en">
            <head>
            <meta charset="utf-8">
            <meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
            <meta name="viewport" content="width=device-width, initial-scale=1">
            <title>tracejit explain: $subject</title>
            <style>
            $style</style>
            </head>
            <body>
            <header>
            <nav><b>tracejit explain</b>
            <a href="#causes">Causes</a><a href="#functions">Functions</a><a href="#flames">Flame graph</a>
            <a href="#exits">Exits</a><a href="#source">Source</a><a href="#regions">Regions</a></nav>
            <h1>$subject</h1>
            <p><strong class="$health">$verdict</strong> <span class="quiet">$extent</span></p>
            {$this->breakdown()}
            $caveats
            </header>
            <main>
            <section id="causes"><h2>Causes, by cost</h2>{$this->findings()}</section>
            <section id="functions"><h2>The dearest functions</h2>{$tables->functions()}</section>
            <section id="flames"><h2>Flame graph</h2>{$flames->render()}</section>
            <section id="exits"><h2>Hot exits</h2>{$tables->exits()}</section>
            <section id="source"><h2>Source</h2>{$this->source->render()}</section>
            <section id="regions"><h2>Hot regions</h2>{$this->regions()}</section>
            </main>
            </body>
            </html>

            HTML;
    }

    private function breakdown(): string
    {
        $profile = $this->report->profile;
        $legend = '';
        foreach ($this->report->breakdown() as $group => $seconds) {
            if ($profile->share($seconds) >= 0.005) {
                $title = Html::text($this->report->titleOf($group));
                $share = Words::percent($profile->share($seconds));
                $legend .= "<li><i class=\"$group\"></i><b>$share</b> $title</li>";
            }
        }
        return Html::bar($this->report->breakdown(), $profile->seconds()) . "<ul class=\"legend\">$legend</ul>";
    }

    private function findings(): string
    {
        $html = $this->report->findings === [] ? '<p class="quiet">None costs enough to count.</p>' : '';
        foreach ($this->report->findings as $index => $finding) {
            $html .= $this->finding($finding, 'finding', (string) ($index + 1));
        }
        foreach ($this->report->remarks as $remark) {
            $html .= $this->finding($remark, 'finding remark', 'i');
        }
        return $html;
    }

    private function finding(Finding $finding, string $class, string $label): string
    {
        $function = $finding->line->function;
        $place = $this->source->link($function->file, $finding->line->number, Words::path($function->file));
        $name = Html::text($function->name);
        $share = Words::percent($this->report->profile->share($finding->seconds));
        $duration = Words::duration($finding->seconds);
        $excerpt = $this->report->sources->excerpt($function->file, $finding->line->number);
        $source = $excerpt === null ? '' : '<pre>' . Html::text($excerpt) . '</pre>';
        $sentences = [$finding->cause, $finding->advice, $finding->price()];
        [$cause, $advice, $price] = array_map(Html::sentence(...), $sentences);
        return <<<HTML
            <article class="$class">
            <h3><span class="rank">$label</span><span>$place <span class="quiet">in $name</span></span>
            <span class="cost">$share <span class="quiet">$duration</span></span></h3>
            $source<p>$cause</p><p><b>Try:</b> $advice</p><p><b>Price:</b> $price</p>
            </article>

            HTML;
    }

    private function regions(): string
    {
        $profile = $this->report->profile;
        $regions = array_values($profile->regions);
        usort($regions, static fn (Region $a, Region $b): int => $b->seconds <=> $a->seconds);
        $html = '';
        foreach (array_slice($regions, 0, self::MOST_REGIONS) as $rank => $region) {
            if ($rank === 0 || $profile->share($region->seconds) >= self::LEAST_SHARE_OF_REGION) {
                $html .= (new RegionView($this->report, $this->source, $region, "r$rank"))->render(isOpen: $rank === 0);
            }
        }
        return $html ?: '<p class="quiet">Nothing was compiled.</p>';
    }
}
