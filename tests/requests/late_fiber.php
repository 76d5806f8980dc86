<?php // After a fatal error, a stream's close handler resumes a fiber that is suspended in compiled code.
// The engine closes streams after every module's RSHUTDOWN, when output no longer reaches the client.
$state = getenv('HAZARD_STATE') ?: exit("HAZARD_STATE must name an empty folder\n");
if (is_file("$state/late")) readfile("$state/late");
class Log {
    public static Fiber $loop;
    public $context;
    function stream_open($path, $mode, $options, &$opened) { return true; }
    function stream_close() { file_put_contents(getenv('HAZARD_STATE') . '/late', self::$loop->resume(0.5) . "\n"); }
}
stream_wrapper_register('log', Log::class);
$log = fopen('log://x', 'w');
Log::$loop = new Fiber(function () { for ($sum = 0;;) $sum += Fiber::suspend($sum); });
Log::$loop->start();
for ($i = 0; $i < 20000; $i++) Log::$loop->resume(1);
$big = str_repeat('x', $i << 16);
