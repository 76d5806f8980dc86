// Places where compiled code starts.
#pragma once

#include <atomic>
#include <optional>

#include "jit/region/request.h"
#include "jit/runtime/region.h"
#include "vm/bytecode/classes.h"
#include "vm/hooks/hooks.h"

namespace tj::jit {

// What has become of a root so far. The workers of a pool have one between them, and a race loses a count at worst.
struct History {
  uint32_t arrivals = 0;          // while it has no code
  uint32_t nested_calls = 0;      // So many of those came from compiled code.
  uint32_t recorded_oplines = 0;  // from here
  uint32_t compilations = 0;
  uint32_t setbacks = 0;  // Its code has lost so often, and been dropped.
  float kept_worth = 0;   // This is the verdict of earlier processes.
  bool tallies_tight_loops = false;
  bool is_hot = false;  // see RegionRequest

  void start_counting() { arrivals = nested_calls = recorded_oplines = 0; }
};

// What a pool knows of a root.
struct SharedRoot {
  Subject* subject;
  RootKind kind;
  bool is_loop_head;
  uint32_t start;
  const vm::Function* callee;
  vm::CallShape shape;
  uint32_t number;  // of its cells
  History history{};
  std::atomic<RegionRecord*> region{};
  std::atomic<bool> is_being_recorded{};
  std::atomic<bool> is_abandoned{};
};

struct Root {
  Profile* profile;
  RootKind kind;
  bool is_loop_head;
  uint32_t start;
  // These two save the way in from the interpreter a few cache misses.
  const vm::Class* scope = profile->code.scope;
  const void* linked_code = nullptr;
  // What calling regions jump through. It leads to the code only once that has run from C++.
  const void** cell = nullptr;
  Root* next_scope = nullptr;  // see ProbedRoots
  Root* previous_scope = nullptr;
  Region* region = nullptr;

  SharedRoot* shared = nullptr;
  const RegionRecord* published = nullptr;  // This is what the pool had for it when the worker last looked.
  History own_history{};
  uint32_t arrivals_at_last_look = 0;
  uint32_t dilution = 0;  // It is 0 until the policy has worked it out.
  std::optional<Appraisal> appraisal{};
  Nanos missed = 0;          // Its code would have saved this before it was there.
  Nanos* savings = nullptr;  // Its code adds to this.
  bool is_being_recorded = false;
  bool is_waiting = false;  // to be compiled
  bool is_in_next_batch = false;
  bool is_abandoned = false;     // left to the interpreter
  uint64_t waits_since = 0;      // that request
  mutable uint64_t kin_key = 0;  // It is 0 until it is asked for.
  int64_t* missed_inlinings = nullptr;
  LoopHints hints{};

  // For a prologue.
  Callee callee{};
  vm::CallShape shape{};

  History& history() { return shared != nullptr ? shared->history : own_history; }
  const History& history() const { return shared != nullptr ? shared->history : own_history; }
  bool is_lasting() const {
    return profile->is_lasting && (callee.function == nullptr || vm::outlives_request(callee.function));
  }
  vm::ProbeKind probe_kind() const { return is_loop_head ? vm::ProbeKind::Loop : vm::ProbeKind::Entry; }
  // Another root of its function has started afresh.
  bool has_forgotten_start() const { return kind != RootKind::Prologue && !profile->is_recorded(start); }
  LoopRange range() const {
    return kind == RootKind::Loop ? *profile->flow.loop_at(start) : LoopRange{0, profile->code.size};
  }
};

}  // namespace tj::jit
