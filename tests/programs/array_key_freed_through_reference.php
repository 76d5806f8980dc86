<?php // Sibling of the borrowed key: the key's array is held by a reference.
function first(array $a) { foreach ($a as $k => $v) return $k; }
function evict(array &$a) { $k = first($a); unset($a[$k]); return $k; }
$a = []; $out = [];
for ($i = 0; $i < 2000; $i++) { $a["key$i"] = $i; $out[] = evict($a); }
echo md5(implode(',', $out)), "\n";
