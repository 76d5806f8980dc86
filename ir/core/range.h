// What is known of an Int: signed bounds, and which of its bits may be set.
#pragma once

#include <optional>
#include <span>

#include "ir/core/graph.h"

namespace tj::ir {

// The default says nothing, and is what Floats have.
struct Range {
  int64_t min = INT64_MIN;
  int64_t max = INT64_MAX;
  uint64_t bits = ~uint64_t{0};

  static Range exactly(int64_t value) { return {value, value, static_cast<uint64_t>(value)}; }
  // Tightens the bounds by the bits and the bits by the bounds.
  static Range between(int64_t min, int64_t max, uint64_t bits = ~uint64_t{0});

  bool is_constant() const { return min == max; }
  bool is_within(const Range& outer) const { return outer.min <= min && max <= outer.max && (bits & ~outer.bits) == 0; }
  bool operator==(const Range&) const = default;
};

Range unite(const Range& left, const Range& right);
// Ranges with nothing in common meet only in code that never runs; `left` then stands, so no Range is ever empty.
Range intersect(const Range& left, const Range& right);

constexpr Range range_of(Width width) {
  switch (width) {
    case Width::U8: return {0, UINT8_MAX, UINT8_MAX};
    case Width::U16: return {0, UINT16_MAX, UINT16_MAX};
    case Width::U32: return {0, UINT32_MAX, UINT32_MAX};
    case Width::I32: return {INT32_MIN, INT32_MAX};
    default: return {};
  }
}
// Of the result of anything but a phi or a floating value, given its operands' ranges.
Range range_of(const Instr& instr, std::span<const Range> operands);
// For a checked op.
bool may_overflow(Op op, const Range& left, const Range& right);

// What is left of `left` once `left cond right` is known to hold.
Range narrow(const Range& left, Cond cond, const Range& right);

}  // namespace tj::ir
