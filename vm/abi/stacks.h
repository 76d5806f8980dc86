// The C stacks on which compiled code runs: the thread's own, one for each fiber, and *foreign* ones, which an
// extension such as Swoole makes and switches without telling anyone.
//
// Native calls use the C stack, which the interpreter's calls do not. So compiled code keeps to the top of each stack,
// and leaves the engine at least nine tenths of it.
#pragma once

#include <functional>
#include <span>

#include "vm/abi/stub_state.h"
#include "vm/state/lazy.h"

namespace tj::vm {

struct EngineStack {
  StackBounds bounds;
  const char* top = nullptr;  // This is where it ends, if it is known to be suspended.
};

// All the stacks on which a thread's compiled code may have frames.
struct NativeStacks {
  struct Others;

  std::span<const char> main_memory;  // It is empty until the first request.
  EngineStack main;
  Lazy<Others> others;
};

inline StackBounds& native_stack() { return stub_state().native_stack; }

// Looks the stack up if it is not the one that was last seen.
[[gnu::cold]] bool has_room_at(const char* stack_pointer);

inline bool has_native_stack_room() {
  const char* here = nullptr;
  // __builtin_frame_address() would cost every caller a frame.
  asm("mov %%rsp, %0" : "=r"(here));
  return (here > native_stack().limit && here <= native_stack().base) || has_room_at(here);
}

void watch_fiber_stacks();
// For the start of a request.
void start_main_stack();

// Visits at least every word that may be a return address into compiled code, on all stacks. `visit` says whether it is
// one. Gives false if the system does not let it read them all.
bool scan_native_stacks(const std::function<bool(const void*)>& visit);

}  // namespace tj::vm
