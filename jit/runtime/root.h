// Places where compiled code starts, and their compilations.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "jit/backend/backend.h"
#include "jit/region/request.h"
#include "jit/runtime/exit_table.h"
#include "vm/bytecode/classes.h"
#include "vm/hooks/hooks.h"

namespace tj::jit {

struct Root;

// What compiling a root would come to.
struct Appraisal {
  float saving;  // for each arrival
  Nanos cost;
};

// One compilation of a root. It is kept until its code is dropped, since it may still be running after the next.
struct Region {
  Root* root;  // null once it is no longer the root's code
  MachineCode code;
  ExitTable exits;
  std::vector<Profile*> profiles;
  uint32_t epoch;  // of the recordings that it was made from
  uint32_t oplines;
  Appraisal appraisal;
  bool has_loop_without_tally;
  int64_t calls_that_repay_inlining;
  Nanos savings_at_start;  // This is what the root's counter held.
  Nanos savings_at_review = savings_at_start;
  Nanos most_savings = savings_at_start;
  Nanos savings_at_burst = savings_at_start;
  int64_t calls_for_inlining = calls_that_repay_inlining;  // It has made so many by its next Hot exit.
  uint32_t exits_since_review = 0;                         // of any kind
  uint32_t exits_taken = 0;                                // of those that can teach
  bool is_losing = false;                                  // It was retired for that.
  bool has_run = false;
  bool is_running = false;      // while retired regions are being dropped
  bool is_out_of_date = false;  // one of its exits has been hot, and has taught something
};

struct Root {
  Profile* profile;
  RootKind kind;
  uint32_t start;
  // These two save the way in from the interpreter a few cache misses.
  const vm::Class* scope = profile->code.scope;
  const void* linked_code = nullptr;
  // What calling regions jump through. It leads to the code only once that has run from C++.
  const void** cell = nullptr;
  bool is_loop_head = kind != RootKind::Prologue && profile->flow.is_loop_head(start);
  Root* next_scope = nullptr;  // see ProbedRoots
  Root* previous_scope = nullptr;
  Region* region = nullptr;
  uint32_t arrivals = 0;  // while it has no code
  uint32_t arrivals_at_last_look = 0;
  uint32_t nested_calls = 0;      // So many of those came from compiled code.
  uint32_t recorded_oplines = 0;  // from here
  uint32_t compilations = 0;
  uint32_t setbacks = 0;  // Its code has lost so often, and been dropped.
  std::optional<Appraisal> appraisal{};
  uint32_t dilution = 0;     // It is 0 until the policy has worked it out.
  float kept_worth = 0;      // This is the verdict of earlier processes.
  Nanos missed = 0;          // Its code would have saved this before it was there.
  Nanos* savings = nullptr;  // Its code adds to this.
  bool tallies_tight_loops = false;
  bool is_being_recorded = false;
  bool is_waiting = false;   // to be compiled
  uint64_t waits_since = 0;  // that request
  bool is_in_next_batch = false;
  bool is_abandoned = false;  // left to the interpreter
  bool is_hot = false;        // see RegionRequest
  int64_t* missed_inlinings = nullptr;
  LoopHints hints{};

  // For a prologue.
  Callee callee{};
  uint32_t argument_count = 0;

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
