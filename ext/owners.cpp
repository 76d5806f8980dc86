#include "ext/owners.h"

namespace tj::ext {

Process the_process;
TJ_THREAD_LOCAL constinit vm::PerThread<Thread> the_thread;

}  // namespace tj::ext
