// The JIT's state in this process, for the files of the runtime.
#pragma once

#include "jit/record/recorder.h"
#include "jit/runtime/roots.h"
#include "jit/runtime/runtime.h"
#include "vm/hooks.h"

namespace tj::jit {

// Made when the first opline gets hot.
struct State {
  State(size_t buffer_bytes, const RuntimeCalls& calls) : cache(buffer_bytes, calls), roots(profiles, cache) {}

  Profiles profiles;
  CodeCache cache;
  Roots roots;
};

State& state();
bool is_enabled();
// Turns the JIT off for good.
void give_up(const std::string& reason);

// compile.cpp. Gives the root a new region, or abandons it. It may also put that off, if compiling has cost too much.
void compile(Root& root);

// dispatch.cpp
vm::Resume on_hot_site(vm::Frame* frame, const vm::Opline* opline);
void finish_call(void* frame, const void* opline);
const void* call_uncompiled(void* frame);
// Gives what record() does.
const vm::Opline* record_from(const Root& root, vm::Frame* frame, const vm::Opline* opline, uint32_t patience);

// exits.cpp
ExitOutcome take_exit(const MachineState* machine);
void restart_stress_countdown();

}  // namespace tj::jit
