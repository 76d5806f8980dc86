<?php
// Property hooks that are called from hot code, and that leave their recorded paths late.

class Temperature
{
    public float $celsius = 0 {
        set(int|float $value) {
            if ($value < -273) throw new RangeException('too cold');
            $this->celsius = $value;
        }
    }
    public float $fahrenheit {
        get => $this->celsius * 9 / 5 + 32;
        set { $this->celsius = ($value - 32) * 5 / 9; }
    }
    public string $label = 'none' {
        get => $this->celsius > 695 ? implode(',', array_column(debug_backtrace(), 'function')) : $this->label;
    }
    public private(set) int $reads = 0 {
        get => $this->reads + ($this->twin?->reads ?? 0);
        set => $value;
    }
    public ?Temperature $twin = null;
}

final class Rounded extends Temperature
{
    public float $fahrenheit { get => round(parent::$fahrenheit::get()); }
}

function measure(Temperature $t, int $i): string
{
    try {
        $t->celsius = $i === 697 ? -300 : $i;
        $t->label = "at $i";
        $text = "$t->fahrenheit $t->label $t->reads";
        $t->fahrenheit = $i === 698 ? 'warm' : 50;
        if ($i === 699) $t->reads = 1;
        return "$text " . (new Temperature)->fahrenheit . ' ' . ($t->fahrenheit = 41);
    } catch (Throwable $e) {
        return "{$e->getMessage()} {$e->getLine()}";
    }
}

$t = new Temperature;
$t->twin = new Temperature;
for ($i = 0; $i < 705; $i++) {
    $text = measure($i > 702 ? new Rounded : $t, $i);
    if ($i > 693) echo $text, "\n";
}
