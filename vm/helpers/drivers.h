// How a built-in that calls back, such as array_map(), shares its loop with the callback's compiled code.
//
// The driver keeps a *drive* where the frame's result goes. The callback's code takes its arguments from there, on
// loan. When it returns, it may do the driver's part for that element and begin again with the next, in the same frame.
//
// Invariant: the drive names the element whose call is under way. So whoever ends that call, compiled code or the
// interpreter after an exit, leaves the driver just where its own loop would be.
#pragma once

#include <compare>
#include <cstdint>

#include "vm/layout/handles.h"

namespace tj::vm {

enum class Driver : uint8_t {
  None,  // The arguments are in the frame.
  Once,  // The others go on to further elements, which are their last argument.
  Map,
  Filter,
  Reduce,
};
inline constexpr uint32_t kDriverCount = static_cast<uint32_t>(Driver::Reduce) + 1;

// The way in which code that does not know a function calls it.
struct CallShape {
  uint32_t argument_count = 0;
  Driver driver = Driver::None;

  bool repeats() const { return driver > Driver::Once; }
  // Each shape has its own, since no region is long enough to send a million arguments.
  uint32_t number() const { return argument_count | static_cast<uint32_t>(driver) << 20; }
  auto operator<=>(const CallShape&) const = default;  // NOLINT(modernize-use-nullptr): it takes the 0 for a pointer
};

namespace drive_at {
inline constexpr int32_t kResult = 0;      // It is undefined while a call is under way.
inline constexpr int32_t kCarried = 16;    // array_reduce()'s first argument
inline constexpr int32_t kArguments = 32;  // two pointers to values that are no references
inline constexpr int32_t kLast = 48;       // the element after which the driver has to take over
inline constexpr int32_t kStride = 56;     // from one element to the next, and from one of array_map()'s results
inline constexpr int32_t kOutput = 64;     // the place for array_map()'s result, or array_filter()'s array
}  // namespace drive_at

// Gives the frame its arguments, for the interpreter.
void pass_driven_arguments(Frame* frame);
// Adds the element at hand to array_filter()'s array. If that would have to grow, it gives 0 and has done nothing.
uint64_t keep_element(void* drive);

}  // namespace tj::vm
