// Lets the interpreter's calls of array_map(), usort() and the like use their stand-ins too, if the array is long.
// The callback is then hot, however cold its caller.
#pragma once

#include <array>

#include "vm/layout/handles.h"

namespace tj::vm {

struct WrappedHandler {
  BuiltinHandler original = nullptr;
  BuiltinHandler wrapper = nullptr;
};
using WrappedDrivers = std::array<WrappedHandler, 6>;

void wrap_drivers();

}  // namespace tj::vm
