<?php // Deprecated and NoDiscard functions report every call, also through closures and at sites with many targets.
require __DIR__ . '/support/sweep.php';

#[\Deprecated] function old() { return 1; }
#[\NoDiscard] function needed() { return 2; }
function plain() { return 3; }
class Fresh { const C = 1; function m() { return 1; } }
class Fresher { function m() { return 2; } }
class Stale { #[\Deprecated] const C = 2; #[\Deprecated] function m() { return 3; } }
class Needed { #[\NoDiscard] function m() { return 4; } }

$closures = [plain(...), fn () => 4, old(...), needed(...), #[\Deprecated] fn () => 5, #[\NoDiscard] fn () => 6];
$objects = [new Fresh, new Fresher, new Stale, new Needed];
sweep('one closure', function ($f) { $f(); }, [$closures[0]], $closures, [1, 2]);
repeat('many closures', function ($i) use ($closures) { $closures[$i % (late($i) ? 6 : 2)](); });
repeat('many methods', function ($i) use ($objects) { $objects[$i % (late($i) ? 4 : 2)]->m(); });
repeat('direct', function ($i) { (void) needed(); if (late($i)) { needed(); return old() + Stale::C; } return needed() + Fresh::C; });
