// Why compiled code hands over to the engine. The names are public: the status counts by them.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace tj::jit {

enum class ExitKind : uint8_t {
  Guard,       // the opline met something that it was not specialised for, and has not begun
  NewPath,     // the opline has not been recorded
  LoopHeader,  // what was assumed for a whole loop does not hold
  Hoisted,     // a guard that was moved out of a loop has failed
  OddFrame,    // the VM stack does not end where the root frame does
  Unbound,     // a name is not bound yet in this request, or not as it was
  Hot,         // the calls that were not inlined have cost what inlining them would
  Routine,     // an interrupt, the end of a VM stack page, the memory limit: nothing to learn
  Release,     // the opline is done but for a release that runs PHP code
  Discard,     // likewise for a result that is returned to nobody; the RETURN is still to come
  Thrown,      // the engine has moved the frame on, usually to an exception
};
inline constexpr std::array kExitKindNames = {"guard", "new_path", "loop_header", "hoisted", "odd_frame", "unbound",
                                              "hot",   "routine",  "release",     "discard", "thrown"};
inline constexpr size_t kExitKinds = kExitKindNames.size();

}  // namespace tj::jit
