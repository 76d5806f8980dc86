<?php // Jump tables that are small, dense, sparse, of bytes and of strings, and in_array() on a literal.
require __DIR__ . '/support/sweep.php';

function dense($v) { switch ($v) { case -1: return 'm'; case 0: case 1: return 'low'; case 2: $v = 9; case 63: return $v; case 64: break; default: return 'd'; } return 'end'; }
function sparse($v) { return match ($v) { PHP_INT_MIN => 'min', -7 => 'a', 0 => 'b', 256 => 'c', PHP_INT_MAX => 'max', default => 'd' }; }
function bytes($v) { switch ($v) { case 'a': return 1; case 'A': return 2; case "\0": return 3; case "\xff": return 4; case ',': return 5; } return 0; }
function words($v) { switch ($v . '') { case '': return 1; case 'a b,a': return 2; case 'a': return 3; default: return 4; } }
function mixed_arms($v) { return match ($v) { 1 => 'int', '1' => 'string', 'a', 0 => 'other' }; }
function chained($v) { switch ([$v][0]) { case 1.5: return 1; case 'a': return 2; case null: return 3; } return match (true) { $v === 1 => 4, default => 5 }; }

sweep('dense', fn ($v) => dense($v), [1], [...INTS, ...INTS, '1', 2.0, null]);
sweep('sparse', fn ($v) => sparse($v), [0], [...INTS, ...INTS, '0', 0.0]);
sweep('bytes', fn ($v) => bytes($v), ['a'], [...STRINGS, ...STRINGS, 0, true]);
sweep('words', fn ($v) => words($v), ['a'], [...STRINGS, ...STRINGS]);
sweep('mixed', fn ($v) => mixed_arms($v), [1], [...SCALARS, ...SCALARS]);
sweep('chained', fn ($v) => chained($v), [1], SCALARS);
sweep('in strings', fn ($v) => [in_array($v, ['a', 'b', '']), in_array($v, ['1', 'a', 0], true)], ['a'], [...STRINGS, ...SCALARS]);
sweep('in ints', fn ($v) => in_array($v, [0, 1, 64], true), [1], [...INTS, '1', 1.0]);
