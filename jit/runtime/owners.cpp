#include "jit/runtime/process.h"
#include "jit/runtime/thread.h"

namespace tj::jit {

constinit Process the_process;
constinit Thread the_thread;

}  // namespace tj::jit
