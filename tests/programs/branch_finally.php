<?php // Every way into and out of a finally block, in a hot loop and in an inlined callee.
require __DIR__ . '/support/sweep.php';

function leave(int $i) {
    $value = "v$i";
    try {
        if ($i % 3 === 0) return $value;
        if (late($i)) throw new LogicException($value);
    } finally {
        $value .= '!';
        if ($i % 5 === 0) return $value;
    }
    return [$value];
}
repeat('returns', fn ($i) => leave($i));
repeat('loop', function ($i) {
    $log = '';
    foreach ([1, 2, 3, 4] as $n) {
        try {
            try {
                if ($n === $i % 5) continue;
                if ($n === $i % 7) break;
                $log .= intdiv(6, late($i) ? $n - 2 : $n);
            } finally { $log .= 'f'; }
        } catch (DivisionByZeroError) { $log .= 'c'; } finally { $log .= 'F'; }
    }
    return $log;
});
repeat('variable read only by a catch', function ($i) {
    $stage = 0;
    try { $stage = 1; $x = 1 % (late($i) ? $i % 2 : 1); $stage = 2.5; $x = 1 % (late($i) ? 0 : 1); $stage = 3; } catch (Error) { return $stage; }
    return $x;
});
