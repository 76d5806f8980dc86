// Calling a function from C by the cell of CompiledEntries::find_callee. For the sources in vm/helpers.
#pragma once

#include "vm/helpers/frames.h"
#include "vm/hooks/entry.h"
#include "vm/layout/zend.h"

namespace tj::vm {

// Runs the frame until it has returned.
[[gnu::always_inline]] inline void run_from_cell(Frame* call, const void* const* cell) {
  Zval* result = call->return_value;
  call->opline = reinterpret_cast<const Opline*>(reinterpret_cast<uintptr_t>(cell) + kCellInPlaceOfOpline);
  if (const void* rest = entries().enter(call, *cell)) run_until_returned(call, static_cast<const Opline*>(rest));
  // Compiled code leaves it to its caller to tell the cycle collector of the result.
  if (result != nullptr && Z_COLLECTABLE_P(result)) gc_check_possible_root(Z_COUNTED_P(result));
}

}  // namespace tj::vm
