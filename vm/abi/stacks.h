// The C stacks on which compiled code runs: the process's own, one for each fiber, and *foreign* ones, which an
// extension such as Swoole makes and switches without telling anyone.
//
// Native calls use the C stack, which the interpreter's calls do not. So compiled code keeps to the top of each stack,
// and leaves the engine at least nine tenths of it.
#pragma once

#include <functional>

#include "vm/state/lazy.h"

namespace tj::vm {

// Code that has started may call this far past the limit. Otherwise some would be entered only to exit, every time.
inline constexpr int kCallingMargin = 1024;

// Stacks grow down. Compiled code may start between `limit` and `base`.
struct StackBounds {
  const char* limit = nullptr;
  const char* base = nullptr;
  const char* lowest = nullptr;
  const char* limit_for_calls = limit != nullptr ? limit - kCallingMargin : nullptr;

  bool holds(const char* address) const { return address > lowest && address <= base; }
};

struct EngineStack {
  StackBounds bounds;
  const char* top = nullptr;  // This is where it ends, if it is known to be suspended.
};

// All the stacks on which a thread's compiled code may have frames.
struct NativeStacks {
  struct Others;

  EngineStack main;
  Lazy<Others> others;
};

// The stack that was last seen in use. Compiled code only compares with its limit, which a foreign switch leaves wrong.
// That lasts at most until the page of the VM stack is full, when it exits.
extern "C" StackBounds tj_native_stack;

// Looks the stack up if it is not the one that was last seen.
[[gnu::cold]] bool has_room_at(const char* stack_pointer);

inline bool has_native_stack_room() {
  const char* here = nullptr;
  // __builtin_frame_address() would cost every caller a frame.
  asm("mov %%rsp, %0" : "=r"(here));
  return (here > tj_native_stack.limit && here <= tj_native_stack.base) || has_room_at(here);
}

void watch_fiber_stacks();
// For the start of a request.
void start_main_stack();

// Visits at least every word that may be a return address into compiled code, on all stacks. `visit` says whether it is
// one. Gives false if the system does not let it read them all.
bool scan_native_stacks(const std::function<bool(const void*)>& visit);

}  // namespace tj::vm
