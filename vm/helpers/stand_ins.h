// Faster forms of built-ins, which take the built-in's frame. They cover the usual calls and pass the rest on.
#pragma once

#include "vm/layout/handles.h"

namespace tj::vm {

// For a built-in that still has its own handler. Null if there is none.
BuiltinHandler find_stand_in(const Function* builtin);

}  // namespace tj::vm
