<?php // A foreach key that is still borrowed when unset() frees it.
class Cache {
    public array $items = [];
    function evict(): string {
        foreach ($this->items as $key => $value) break;
        unset($this->items[$key]);
        return $key;
    }
}
$c = new Cache; $out = [];
for ($i = 0; $i < 2000; $i++) { $c->items["key$i"] = $i; $out[] = $c->evict(); }
echo md5(implode(',', $out)), ' ', $out[1990], "\n";
