// Machine code that all regions share, and the convention by which regions are called.
//
// A region is called with its root frame, and keeps none of its caller's registers. It reports whether that frame has
// returned. When it leaves or exits instead, the caller matters: enter() gets the opline; for a calling region,
// RuntimeCalls::finish_call runs the frame to its end first, so a CallRegion has only one outcome.
#pragma once

#include <cstdint>

#include "jit/backend/code_buffer.h"

namespace tj::jit {

// The registers at an exit.
struct MachineState;
// Identifies the ExitPoint.
const uint8_t* return_address_of(const MachineState& state);
void* root_frame_of(const MachineState& state);

struct ExitOutcome {
  const void* opline;    // where the interpreter goes on
  uint64_t frame_bytes;  // MachineCode::frame_bytes of the region that exited
};

// The C++ functions that the routines call. All may longjmp or switch fibers, but for release_quietly.
struct RuntimeCalls {
  ExitOutcome (*take_exit)(const MachineState* state);
  void (*finish_call)(void* frame, const void* opline);
  // Stands in for a region that does not exist yet. Gives code to run the frame with, or null after it ran it.
  const void* (*call_uncompiled)(void* frame, const void* return_address);
  // The count was decremented, and is now 0 or leaves a possible cycle. The first says whether the region must exit.
  bool (*release_quietly)(void* counted);
  void (*release_now)(void* counted);
};

// How a release tells from the collector's 32 bits whether the collector must hear of a value that survives.
struct CollectorBits {
  uint32_t may_not_leak;  // no, if any of these is set...
  uint32_t reference;     // ...unless the word is exactly this, for a release that has kMayBeReference
};

struct Routines {
  // Runs a region from C++. Gives null if the frame returned, else the opline at which the interpreter goes on.
  const void* (*enter)(void* frame, const void* code);
  // Has the convention of a region, around RuntimeCalls::call_uncompiled.
  const void* uncompiled;
  const void* leave;
  const void* exit;
  // The slow paths of releases, which keep the general registers. The last two keep those of floats too.
  const void* release_quietly;
  const void* release_now;
  const void* release_quietly_keeping_floats;
  const void* release_now_keeping_floats;
  // These do the same for the function of an op that calls aside.
  const void* call_aside;
  const void* call_aside_keeping_floats;
  const void* end;
  // A slow path that has no register to keep calls its function without a routine.
  RuntimeCalls calls;
};

// Throws std::system_error as CodeBuffer::append does.
Routines emit_routines(CodeBuffer& buffer, const RuntimeCalls& calls);

}  // namespace tj::jit
