<?php // An unqualified SID is read from the run-time cache, and changes within one loop.
namespace App;
error_reporting(E_ALL & ~E_DEPRECATED);
ini_set('session.use_only_cookies', '0');
ini_set('session.use_cookies', '0');
ini_set('session.cache_limiter', '');
session_save_path(sys_get_temp_dir());
function run(): array {
    for ($i = 0; $i < 4000; $i++) {
        if ($i % 500 == 0) {
            session_id('id' . getmypid() . "-$i");
            session_start();
            session_destroy();
        }
        $seen[SID] = true;
    }
    return $seen;
}
echo count(run()), "\n";
