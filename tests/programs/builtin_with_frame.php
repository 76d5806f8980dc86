<?php // Built-ins that compiled code calls itself, with a frame: what they convert, throw, call back and let go of.
require __DIR__ . '/support/sweep.php';

sweep('conversions', fn ($text, $width) => str_pad($text, $width, '-'), ['a', 3], [...SCALARS, []], [2, '3', 2.5, 'x', null]);
repeat('arguments are freed in order', function (int $i): array {
    $count = count(array_merge([new Noisy('a')], [new Noisy('b')]));
    is_a(new Noisy('c'), 'Noisy');
    array_pad([new Noisy('unwanted')], 2, new Noisy('d'));
    return [$count, Noisy::flush()];
});
repeat('a receiver that is a temporary', function (int $i): array {
    $count = (new ArrayObject([new Noisy('held'), $i]))->count();
    (new ArrayObject([new Noisy('copied')]))->getArrayCopy();
    return [$count, Noisy::flush()];
});
repeat('nested calls', fn (int $i) => sprintf('%s|%s', str_repeat('a', $i % 3), implode('', array_pad([], late($i) ? 2 : 1, str_pad("$i", 4)))));
repeat('throws', function (int $i): string {
    try {
        return sprintf('%s', [new Noisy('outer')][0]->name . str_repeat("x$i", late($i) ? -1 : 1));
    } catch (ValueError $error) {
        return $error->getLine() . $error->getTrace()[0]['function'] . Noisy::flush();
    }
});
final class Thrower {
    public function __construct(private bool $throws) {}
    public function __destruct() { if ($this->throws) throw new LogicException('freed'); }
}
repeat('an argument throws as it is freed', fn (int $i) => get_debug_type(new Thrower(late($i))) . $i);
repeat('calls back', fn (int $i) => preg_replace_callback('/\d/', fn ($match) => implode(',', array_column(debug_backtrace(0, 3), 'function')), "a$i"));
repeat('by reference', function (int $i): array {
    preg_match('/(\d)(\d)?/', "a$i", $groups);
    array_unshift($groups, $i);
    return $groups;
});
repeat('suspends', function (int $i): int {
    $fiber = new Fiber(function (int $i) { return Fiber::suspend($i) + Fiber::suspend($i + 1); });
    $sum = $fiber->start($i) + $fiber->resume(1);
    $fiber->resume(2);
    return $sum + $fiber->getReturn();
});

// A signal's handler runs as soon as the call that raised it has returned.
if (function_exists('pcntl_signal') && (extension_loaded('posix') || @dl('posix'))) {
    pcntl_async_signals(true);
    pcntl_signal(SIGUSR1, fn () => Noisy::mark('signal'));
    repeat('interrupts', function (int $i): array {
        $sent = posix_kill(getmypid(), $i === WARM_CALLS + 2 ? SIGUSR1 : 0);
        return [$sent, Noisy::$log];
    });
}
