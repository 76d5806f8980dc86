<?php // Named arguments that skip, reorder and repeat parameters, with an exit or a throw between any two of them.
const LATE = 7;
function box(int $left, $top = 'top', array $tags = [1], &$out = null, float $scale = 1, $late = LATE) {
    $out = "$left/$top";
    return [func_num_args(), $left, $top, $tags, $scale, $late];
}
final class Point {
    public function __construct(public int $x = 0, public int $y = 0, public ?string $label = null) {}
    public function moved(int $dx = 0, int $dy = 0): self { return new self(y: $this->y + $dy, x: $this->x + $dx); }
}
function risky(int $i) {
    if ($i % 211 === 210) throw new RangeException("at $i");
    return $i < 600 ? $i : "text $i";
}
$closure = fn ($a = 'a', $b = 'b', $c = 'c') => "$a$b$c";
$point = new Point(label: 'start');
$log = [];
for ($i = 0; $i < 900; $i++) {
    $row = ['k' => $i];
    try {
        $log[0] = box(tags: [$i, "t$i"], left: $i);
        $log[1] = box($i, out: $written, top: risky($i));
        $log[2] = box(scale: $i, left: 1);
        $log[3] = box(late: $row['k'], left: 2);
        $log[4] = $closure(c: "c$i", a: risky($i + 1));
        $point = $point->moved(dy: 2);
        if ($i % 300 === 299) box($i, left: 3);
        if ($i % 300 === 298) box(top: "t$i");
        if ($i % 300 === 297) box(1, nothing: "n$i");
    } catch (Throwable $e) {
        echo get_class($e), ': ', $e->getMessage(), ' line ', $e->getLine(), "\n";
    }
    if ($i % 150 === 0) echo json_encode([$log, $written, $point]), "\n";
}
