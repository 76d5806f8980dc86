// The JIT's state in this process, for the files of the runtime.
#pragma once

#include <optional>

#include "jit/config/counters.h"
#include "jit/record/recorder.h"
#include "jit/runtime/binding_cells.h"
#include "jit/runtime/class_cache.h"
#include "jit/runtime/events.h"
#include "jit/runtime/pool.h"
#include "jit/runtime/probed_roots.h"
#include "jit/runtime/roots.h"
#include "jit/runtime/runtime.h"
#include "jit/runtime/thread.h"
#include "jit/runtime/worker.h"

namespace tj::jit {

// What all compiled code addresses.
struct SharedData {
  ClassCache::Entries class_cache;
  BindingCells::Cells binding_cells;
  std::array<uint64_t, 32> scratch_frame;
  Coverage coverage;
  int32_t stress_countdown;
  uint32_t generation;
  ClassCache::Entries displaced_answers;
};

// Made when the first opline is worth recording.
//
// In a server, code in opcache's shared memory is *lasting*: its recordings, roots and regions outlive the request.
// They never hold a pointer to anything that does not, though the reverse is fine.
struct State {
  // Throws std::system_error if there is no executable memory to be had.
  State(size_t buffer_bytes, bool serves_requests);

  Roots& roots(bool is_lasting) { return is_lasting ? *lasting_roots : request_roots; }
  Roots& roots_of(const Root& root) { return roots(root.is_lasting()); }
  size_t code_bytes() const { return request_roots.code_bytes() + (lasting_roots ? lasting_roots->code_bytes() : 0); }
  Region* region_at(const void* address);
  Root* find_root(const vm::Opline* opline, const vm::Class* scope) {
    Root* root = lasting_roots ? lasting_roots->find(opline, scope) : nullptr;
    return root != nullptr ? root : request_roots.find(opline, scope);
  }
  const CallTarget* call_target(Profile& profile, const Callee& callee, vm::CallShape shape);

  Roots request_roots;
  std::optional<Roots> lasting_roots;
  SharedData& data;
  Routines routines;
  Profiles profiles;
  ProbedRoots probes;
  ClassCache class_cache;
  BindingCells binding_cells;

  std::array<RecentExit, 251> recent_exits{};
  KinTable kin;
  FlushPace flush_pace;
  std::vector<Root*> waiting;  // lasting roots, to be compiled once the reply has gone out
  uint64_t compiled_oplines = 0;
  uint32_t recorded_oplines = 0;    // It may wrap.
  uint32_t nested_calls = 0;        // One in so many is looked at.
  uint64_t surprises_at_start = 0;  // of the lasting code
  bool is_stale = false;            // opcache has restarted, so the lasting code goes when the request ends
};

inline State& state() { return *worker().state; }
inline bool has_state() { return worker().state != nullptr; }
inline bool is_enabled() { return thread().is_enabled; }
inline Listener& listener() { return *process().listener; }
// Gives false if it has had to give up.
bool make_state();
// Turns the JIT off for good.
void give_up(const std::string& reason);

// No region may be running. `counter` gets the number of those that there were.
void drop_lasting_code(uint64_t& counter);

// compile.cpp. Gives the root a new region, or abandons it, or finds the buffer full. Gives false if it has to wait for
// another worker that is compiling.
bool compile(Root& root);
// Leaves the root to the interpreter for good.
void abandon(Root& root, const std::string& reason);

// schedule.cpp
// Code is thrown away only after running for this many times as long as it took to compile.
inline constexpr int kRunToCompileTime = 20;
// Whether a server's request may record more.
bool may_record();
// Compiles the root now, or later if that would hold a reply up.
void schedule(Root& root);
void compile_waiting_roots();
// Gives back the memory of retired regions that have no frames, if there is enough to repay looking for those.
void drop_replaced_code(Roots& roots);
// Makes room in a full buffer, unless that was done too recently to be worth it.
void reclaim(Roots& roots);

// dispatch.cpp
vm::Resume on_hot_probe(vm::Frame* frame, const vm::Opline* opline, vm::ProbeKind kind);
vm::Resume at_probe(void* its_ring, vm::Frame* frame, const vm::Opline* opline);
void finish_call(void* frame, const void* opline);
const void* call_uncompiled(void* frame, const void* return_address);
// Gives what record() does.
const vm::Opline* record_from(const Root& root, vm::Frame* frame, const vm::Opline* opline, uint32_t idle_oplines);
// Records a frame that is no root's, and gives what record() does.
const vm::Opline* record_to_end(vm::Frame* frame, const vm::Opline* opline, uint32_t idle_oplines);

// review.cpp. These may take the region from its root.
void review_after_exit(Region& region, ExitKind kind);
// For arrivals of scopes that have no code. It may take the ring away.
void review_ring(Ring& ring, uint32_t arrivals);
// It is a prime, so that the calls of a loop all get their turn.
inline constexpr uint32_t kNestedCallsPerSample = 127;
// `loss` is what the region's tallies have not foreseen.
void review_after_nested_calls(const void* return_address, Nanos loss);

// exits.cpp
std::span<Profile* const> profiles_of(Region& region);
ExitOutcome take_exit(const MachineState* machine);
void restart_stress_countdown();

}  // namespace tj::jit
