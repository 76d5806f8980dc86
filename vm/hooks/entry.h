// The ways from the engine's side into compiled code that do not pass through the interpreter.
#pragma once

#include <cstdint>

#include "vm/layout/handles.h"

namespace tj::vm {

struct CompiledEntries {
  // Gives null once the frame has returned or yielded; else the opline at which the current frame goes on.
  const void* (*enter)(void* frame, const void* code);
  // The cell that holds the code for calling a function with this many arguments; null if only the engine can.
  // That code takes a frame with just its function, $this, arguments, caller and result's place, and with the cell's
  // address plus kCellInPlaceOfOpline as its opline.
  const void* const* (*find_callee)(const Function* function, uint32_t argument_count);
};

inline constexpr uintptr_t kCellInPlaceOfOpline = 1;

// Set before the first probe gets code.
extern "C" CompiledEntries tj_entries;

}  // namespace tj::vm
