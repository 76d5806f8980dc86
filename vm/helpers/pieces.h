// Splitting and joining strings. See memory.h for what these promise.
#pragma once

#include <cstdint>

#include "vm/layout/handles.h"

namespace tj::vm {

// implode(). It may decline, and does unless all the pieces are strings or ints.
String* join_elements(const String* glue, Array* pieces);

// These two are explode(), for a short string and a separator that is not empty.
Array* split(const String* separator, String* string);
// Makes only the pieces whose bits are set, each in its place among `pieces`. With `is_last_the_rest`, the last of them
// runs to the string's end. Gives 0, having made none, if the string has too few.
inline constexpr uint32_t kMostPickedPieces = 16;
uint64_t pick_pieces(const String* separator, String* string, uint64_t wanted, uint64_t is_last_the_rest,
                     String** pieces);

}  // namespace tj::vm
