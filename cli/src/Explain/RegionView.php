<?php

declare(strict_types=1);

namespace Tracejit\Cli\Explain;

/** The part of the page that shows one region: its graph, IR and assembly, side by side. */
final class RegionView
{
    private const KINDS = ['loop' => 'loop in', 'resume' => 'rest of', 'prologue' => 'call of', 'function' => ''];

    /** @param string $id starts the ids of its elements */
    public function __construct(
        private readonly Report $report,
        private readonly AnnotatedSource $source,
        private readonly Region $region,
        private readonly string $id,
    ) {
    }

    public function render(bool $isOpen): string
    {
        $region = $this->region;
        $title = Html::text(ltrim((self::KINDS[$region->kind] ?? '') . " $region->function"));
        $facts = Html::text(Words::path($region->file) . ":$region->line, " . Words::count($region->codeBytes, 'byte')
            . ', ' . Words::count($region->compilations, 'compilation'));
        $share = Words::percent($this->report->profile->share($region->seconds));
        $body = $region->blocks === []
            ? '<p class="quiet">Its graph, IR and assembly are kept with <code>tracejit.profile=full</code>.</p>'
            : $this->panes();
        return '<details' . ($isOpen ? ' open' : '') . "><summary><b>$title</b> <span class=\"quiet\">$facts</span>"
            . "<span class=\"cost\">$share</span></summary>$body</details>\n";
    }

    private function panes(): string
    {
        $graph = (new GraphDrawing($this->region->blocks, $this->id))->render();
        return <<<HTML
            <div class="panes">
            <figure><figcaption>Graph <span class="quiet">with time</span></figcaption><div>$graph</div></figure>
            <figure><figcaption>IR</figcaption><pre>{$this->ir()}</pre></figure>
            <figure><figcaption>Assembly</figcaption><pre>{$this->assembly()}</pre></figure>
            </div>
            HTML;
    }

    private function ir(): string
    {
        $html = '';
        foreach ($this->region->blocks as $block) {
            $cold = $block->isCold ? ' cold' : '';
            $html .= "<b id=\"$this->id-b$block->id\"><a href=\"#$this->id-asm$block->id\">b$block->id</a>$cold:</b>\n";
            $last = null;
            foreach ($block->instructions as $instruction) {
                $html .= $this->sourceLine($instruction, $last) . '  ' . Html::text($instruction['text']) . "\n";
            }
        }
        return $html;
    }

    /** The listing has each IR instruction as a comment, which tells the line. */
    private function assembly(): string
    {
        $blocks = array_column($this->region->blocks, null, 'id');
        preg_match_all('/\bL\d+\b(?!:)/', $this->region->assembly, $uses);
        $isUsed = array_flip($uses[0]);
        [$html, $instructions, $last] = ['', [], null];
        foreach (explode("\n", rtrim($this->region->assembly)) as $line) {
            if (preg_match('/^  ; b(\d+)$/D', $line, $block)) {
                $instructions = array_column($blocks[$block[1]]->instructions ?? [], null, 'text');
                $html .= "<b id=\"$this->id-asm$block[1]\"><a href=\"#$this->id-b$block[1]\">b$block[1]</a>:</b>\n";
            } elseif (str_starts_with($line, '  ; ')) {
                $instruction = $instructions[substr($line, 4)] ?? null;
                $html .= $instruction === null ? '' : $this->sourceLine($instruction, $last);
                $html .= '<span class="quiet">' . Html::text($line) . "</span>\n";
            } elseif (!preg_match('/^(L\d+):$/D', $line, $label) || isset($isUsed[$label[1]])) {
                $html .= Html::text($line) . "\n";
            }
        }
        return $html;
    }

    /**
     * @param array{text: string, file: string, line: int} $instruction
     * @param ?string $last the line that was shown before, which is not repeated
     */
    private function sourceLine(array $instruction, ?string &$last): string
    {
        ['file' => $file, 'line' => $line] = $instruction;
        if ($line === 0 || $last === "$file:$line") {
            return '';
        }
        $last = "$file:$line";
        $link = $this->source->link($file, $line, $file === $this->region->file ? '' : basename($file));
        $text = Html::text($this->report->sources->excerpt($file, $line) ?? '');
        return "<span class=\"php\">  $link $text</span>\n";
    }
}
