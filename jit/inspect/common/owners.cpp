#include "jit/inspect/common/owners.h"

namespace tj::jit {

constinit InspectedProcess the_inspected_process;
TJ_THREAD_LOCAL constinit vm::PerThread<InspectedThread> the_inspected_thread;

}  // namespace tj::jit
