#include "jit/inspect/common/owners.h"

namespace tj::jit {

constinit InspectedProcess the_inspected_process;
constinit InspectedThread the_inspected_thread;

}  // namespace tj::jit
