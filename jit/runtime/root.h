// Places where compiled code starts, and their compilations.
#pragma once

#include <memory>
#include <vector>

#include "jit/backend/backend.h"
#include "jit/region/request.h"
#include "jit/runtime/exit_table.h"
#include "vm/bytecode/classes.h"

namespace tj::jit {

struct Root;

// One compilation of a root. It is kept until its code is dropped, since it may still be running after the next.
struct Region {
  Root* root;  // null once it is no longer the root's code
  MachineCode code;
  ExitTable exits;
  std::vector<Profile*> profiles;
  uint32_t epoch;  // of the recordings that it was made from
  uint32_t oplines;
  uint32_t exits_taken = 0;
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
  Root* next_scope = nullptr;  // see ProbedRoots
  Region* region = nullptr;
  uint32_t arrivals = 0;  // while it has no code
  uint32_t compilations = 0;
  bool is_being_recorded = false;
  bool is_waiting = false;    // to be compiled
  uint64_t waits_since = 0;   // that request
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
  LoopRange range() const {
    return kind == RootKind::Loop ? *profile->flow.loop_at(start) : LoopRange{0, profile->code.size};
  }
};

}  // namespace tj::jit
