// SplFixedArray, whose elements compiled code reads and writes in place. See memory.h for what helpers promise.
#pragma once

#include <cstdint>

#include "vm/layout/handles.h"

namespace tj::vm {

namespace fixed_array_at {
inline constexpr int32_t kSize = 0, kElements = 8;
// On PHP 8.2 each store sets this byte, which says that the table of properties is out of date. Later versions have
// another field there, so compiled code only reads it.
inline constexpr int32_t kIsChanged = 16;
}  // namespace fixed_array_at

// Only the class itself: a subclass may override its offset methods.
bool is_fixed_array(const Class* type);
// Its layout is private to SPL, so this also checks that the object's handlers find the element in the same place.
// Null if they do not, or if the index is out of range.
const Zval* fixed_array_element(const Object* object, int64_t index);
// From the object to those fields. It is 0 until fixed_array_element() has given an element.
int32_t fixed_array_offset();

// Has SPL store an element's own value again, which is not counted.
void mark_fixed_array_changed(Object* object, int64_t index, const Zval* element);

}  // namespace tj::vm
