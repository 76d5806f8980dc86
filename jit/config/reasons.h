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
  Discard,     // freeing a result that is returned to nobody runs PHP code; the RETURN is still to come
  Thrown,      // the engine has moved the frame on, usually to an exception
};
inline constexpr std::array kExitKindNames = {"guard", "new_path", "loop_header", "hoisted", "odd_frame", "unbound",
                                              "hot",   "routine",  "release",     "discard", "thrown"};
inline constexpr size_t kExitKinds = kExitKindNames.size();

// Why an opline was compiled as a call to the engine's handler.
enum class Decline : uint8_t {
  NoRule,
  GuardsFailed,      // its guards kept failing with nothing new to learn
  OperandTypes,      // a conversion, a warning, or a mix of types
  Reference,         // a reference or a pointer where the rule needs a plain value, or the reverse
  UnusualElement,    // a missing element, or a key or a container that needs converting
  UnusualProperty,   // magic, missing, invisible or read-only
  UnusualClass,      // not known, or with handlers of its own
  UnboundName,       // a constant or a class that only the engine can find
  DeclaredType,      // a value that has to be converted to it, or fails it
  UnusualCallee,     // not known, deprecated, a generator or magic
  UnusualArgument,   // named, unpacked, or for a callee that is not known
  OtherBuiltin,      // one that has no lowering, or none for these arguments
  WrappedBuiltin,    // an extension has replaced its handler
  Observed,          // an extension observes the call
  ExposedVariables,  // other code can reach them by name
  EndsFrame,         // a script or a generator
};
inline constexpr std::array kDeclineNames = {
    "no_rule",         "guards_failed", "operand_types",     "reference",      "unusual_element",  "unusual_property",
    "unusual_class",   "unbound_name",  "declared_type",     "unusual_callee", "unusual_argument", "other_builtin",
    "wrapped_builtin", "observed",      "exposed_variables", "ends_frame"};

}  // namespace tj::jit
