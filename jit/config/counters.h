// What tracejit_status() reports.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <numeric>
#include <string>

#include "jit/config/reasons.h"
#include "vm/state/lazy.h"

namespace tj::jit {

struct Counters {
  uint64_t traces_compiled = 0;
  uint64_t regions_entered = 0;
  uint64_t code_bytes = 0;  // the most at any one time
  uint64_t internal_errors = 0;
  uint64_t invalidations = 0;
  uint64_t evictions = 0;
  uint64_t restored_functions = 0;
  double compile_seconds = 0;
  std::array<uint64_t, kExitKinds> exits{};
  std::array<uint64_t, kDeclineNames.size()> declined{};   // oplines, in each region that was installed
  vm::Lazy<std::map<std::string, uint64_t>> not_compiled;  // roots, by reason

  uint64_t exits_taken() const { return std::accumulate(exits.begin(), exits.end(), uint64_t{0}); }
};

Counters& counters();

// With tracejit.count_oplines, compiled code counts here.
struct Coverage {
  uint64_t oplines;
  std::array<uint64_t, 256> engine_calls;  // by opcode
};

}  // namespace tj::jit
