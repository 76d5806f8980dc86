// The machine code that stands in for an opline's handler. A stub serves every probe with one handler and kind.
#pragma once

#include <optional>
#include <span>

#include "vm/hooks/hooks.h"

namespace tj::vm {

// Must precede every fork: a worker runs stubs that another has assigned. Sets errno on failure.
bool share_stubs_between_workers();

// Null if all stubs are taken.
const void* stub_for(const void* engine_handler, ProbeKind kind);

// All of it. It runs in the interpreter's native frame, and never moves rsp.
std::span<const char> stub_code();

// Empty if the opline has no stub.
std::optional<ProbeKind> probe_kind(const Opline* opline);
inline bool has_stub(const Opline* opline) { return probe_kind(opline).has_value(); }

// The label in the interpreter's loop that the opline had before it got a stub.
const void* original_handler(const Opline* opline);

}  // namespace tj::vm
