// The ways from the engine's side into compiled code that do not pass through the interpreter.
#pragma once

#include <cstdint>

#include "vm/abi/stub_state.h"

namespace tj::vm {

inline constexpr uintptr_t kCellInPlaceOfOpline = 1;

inline CompiledEntries& entries() { return stub_state().entries; }

}  // namespace tj::vm
