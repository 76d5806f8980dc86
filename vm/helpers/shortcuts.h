// Built-ins in a form that needs no frame. See memory.h for what they all promise.
//
// A shortcut takes the call's arguments, which stay the caller's, and looks at their types itself. It covers the usual
// calls. For any other it gives 0, having done nothing that a program could see, and the engine makes the call.
#pragma once

#include <cstdint>

#include "vm/layout/handles.h"

namespace tj::vm {

using Shortcut = uint64_t (*)(const Zval* arguments, uint64_t count, Zval* result);

// patterns.cpp
inline constexpr int64_t kOffsetCapture = 1 << 8;  // the one flag that is covered
uint64_t match_pattern(const Zval* arguments, uint64_t count, Zval* result);

// pattern_replacements.cpp
uint64_t replace_pattern(const Zval* arguments, uint64_t count, Zval* result);

// text_replacements.cpp
uint64_t replace_text(const Zval* arguments, uint64_t count, Zval* result);

// formats.cpp
uint64_t format_text(const Zval* arguments, uint64_t count, Zval* result);
// Whether format_text() covers it, given so many strings or ints.
bool is_plain_format(const String* format, uint64_t value_count);

// merges.cpp
uint64_t merge_arrays(const Zval* arguments, uint64_t count, Zval* result);
// The same, where the first array is about to lose this many counts. If it has no others, it becomes the result.
template <uint32_t kDyingCounts>
uint64_t merge_into_first(const Zval* arguments, uint64_t count, Zval* result);
uint64_t keep_common_keys(const Zval* arguments, uint64_t count, Zval* result);
uint64_t keep_other_keys(const Zval* arguments, uint64_t count, Zval* result);
// This one needs the arguments' true counts, and has no limit on its memory. So it is only for a call with a frame.
uint64_t replace_recursively(const Zval* arguments, uint64_t count, Zval* result);

}  // namespace tj::vm
