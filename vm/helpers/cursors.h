// An array's own cursor, as current(), next(), reset() and end() use it. See memory.h for what helpers promise.
#pragma once

#include <cstdint>

#include "vm/layout/handles.h"

namespace tj::vm {

enum class CursorMove : uint8_t { Next, First, Last };

// Gives the value behind any reference, or false where there is no element. It stays the array's.
const Zval* element_at_cursor(const Array* array);
// Moves the cursor first, in an array that is the variable's alone. It may decline, and does for any other value.
const Zval* move_cursor(Zval* variable, uint64_t move);

}  // namespace tj::vm
