// What a function's bytecode says of its results.
#pragma once

#include "vm/layout/handles.h"

namespace tj::vm {

// For a user function. It may give false without a reason.
bool never_returns_bool(const Function* function);

}  // namespace tj::vm
