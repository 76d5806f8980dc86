// The C stacks on which compiled code runs: the process's own, and one for each fiber.
#pragma once

#include <functional>

namespace tj::vm {

// Native calls use the C stack, which the interpreter's calls do not. Past a share of it, nothing compiled may start.
extern "C" const char* tj_native_stack_limit;
inline bool has_native_stack_room() {
  return static_cast<const char*>(__builtin_frame_address(0)) > tj_native_stack_limit;
}

void watch_fiber_stacks();
// For the start of a request.
void start_main_stack();

// Visits every word that is in use on any of them, and so every return address.
void scan_native_stacks(const std::function<void(const void*)>& visit);

}  // namespace tj::vm
