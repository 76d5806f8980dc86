// Extensions that observe calls, as monitoring agents do. A call to an observed function goes the engine's way.
#pragma once

#include <cstdint>

#include "vm/layout/handles.h"

namespace tj::vm {

bool calls_may_be_observed();
// False too until the function's first call in this request, at which the engine asks the observers.
uint64_t is_unobserved(const Function* function);

}  // namespace tj::vm
