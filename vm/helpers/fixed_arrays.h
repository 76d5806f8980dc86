// SplFixedArray, whose elements compiled code reads in place. See memory.h for what helpers promise.
#pragma once

#include <cstdint>

#include "vm/layout/handles.h"

namespace tj::vm {

namespace fixed_array_at {
inline constexpr int32_t kSize = 0, kElements = 8;
}

// Only the class itself: a subclass may override its offset methods.
bool is_fixed_array(const Class* type);
// Its layout is private to SPL, so this also checks that the object's handlers find the element in the same place.
// Null if they do not, or if the index is out of range.
const Zval* fixed_array_element(const Object* object, int64_t index);
// From the object to those fields. It is 0 until fixed_array_element() has given an element.
int32_t fixed_array_offset();

// The element exists, and is not counted. The value stays the caller's.
void store_fixed_array_element(Object* object, int64_t index, uint64_t tag, uint64_t payload);

}  // namespace tj::vm
