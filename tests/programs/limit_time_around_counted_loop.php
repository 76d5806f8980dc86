<?php // The time limit stops an endless loop whose only body is a loop over an array (this runs for a second).
ini_set('display_errors', '0');
register_shutdown_function(function () {
    echo error_get_last()['message'], "\n";
});
function spin(array $list, int $count): void
{
    while (true) {
        for ($sum = $i = 0; $i < $count; $i++) $sum ^= $list[$i];
    }
}
set_time_limit(1);
spin(range(1, 50), 50);
