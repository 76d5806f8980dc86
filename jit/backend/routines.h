// Machine code that all regions share, and the convention by which regions are called.
//
// A region is entered by `call`, with its root frame in r14 and the stack aligned as for a C function. It keeps r14
// and rsp, and no other register. It returns 0 in rax once its root frame has returned. When it leaves or exits
// instead, the caller matters: enter() gets the opline in rax; for a calling region, RuntimeCalls::finish_call runs
// the frame to its end first, so a CallRegion has only one outcome.
#pragma once

#include <array>
#include <cstdint>

#include "jit/backend/code_buffer.h"
#include "jit/backend/regalloc/registers.h"

namespace tj::jit {

// The machine's state at an exit.
struct MachineState {
  std::array<uint64_t, 16> general;  // by encoding number; rsp is the region's own, at which its spill slots start
  std::array<uint64_t, 16> sse;
  const uint8_t* return_address;  // identifies the ExitSite
};

struct ExitOutcome {
  const void* opline;    // where the interpreter goes on
  uint64_t frame_bytes;  // MachineCode::frame_bytes of the region that exited
};

// The C++ functions that the routines call. All may longjmp or switch fibers, but for release_quietly.
struct RuntimeCalls {
  ExitOutcome (*take_exit)(const MachineState* state);
  void (*finish_call)(void* frame, const void* opline);
  // Stands in for a region that does not exist yet. Gives code to run the frame with, or null after it ran it.
  const void* (*call_uncompiled)(void* frame);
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
  // These take the value in r11 and any stack alignment, and keep the other general registers.
  // The quiet ones clear the zero flag if the region must exit.
  const void* release_quietly;
  const void* release_now;
  const void* release_quietly_keeping_sse;
  const void* release_now_keeping_sse;
  const void* end;
};

// Where a routine lies, and how its caller is found while it is making a call.
struct RoutineFrame {
  const char* name;
  const uint8_t* start;
  const uint8_t* end;
  Register base;
  int32_t offset;                    // from `base` to just above the return address
  std::span<const Register> pushed;  // from below the return address downwards
};
std::array<RoutineFrame, 8> frames_of(const Routines& routines);

// Throws std::system_error as CodeBuffer::append does.
Routines emit_routines(CodeBuffer& buffer, const RuntimeCalls& calls);

}  // namespace tj::jit
