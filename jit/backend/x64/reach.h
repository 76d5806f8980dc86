// What a 32-bit displacement or immediate can express.
#pragma once

#include <cstdint>

#include "jit/backend/code_buffer.h"

namespace tj::jit {

constexpr bool fits_int32(int64_t value) { return value == static_cast<int32_t>(value); }
constexpr bool fits_uint32(int64_t value) { return value == static_cast<uint32_t>(value); }

// Whether the next code can address this relative to rip, however long that code turns out to be.
inline bool is_in_reach(CodePlace place, int64_t address) {
  const uint64_t distance = static_cast<uint64_t>(address) - reinterpret_cast<uintptr_t>(place.start);
  return fits_int32(static_cast<int64_t>(distance)) && fits_int32(static_cast<int64_t>(distance - place.room));
}

}  // namespace tj::jit
