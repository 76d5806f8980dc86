// The end of a call to a built-in whose C function compiled code has called itself, with a frame on the VM stack.
#pragma once

#include <cstdint>

#include "vm/layout/layout.h"

namespace tj::vm {

// A built-in's frame has no use for these two fields, so a result that nobody wants goes there. Else it is null.
inline constexpr int32_t kUnwantedResultOffset = frame_at::kSymbolTable;

// Does what is left of the opline's handler, and gives the opline at which the caller goes on.
const Opline* end_builtin_call(Frame* call);

}  // namespace tj::vm
