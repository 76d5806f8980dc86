#include "vm/state/process.h"
#include "vm/state/thread.h"

namespace tj::vm {

constinit Process the_process;
constinit Thread the_thread;

}  // namespace tj::vm
