// What users can set. ext/ fills it in from the ini options.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "vm/state/lazy.h"

namespace tj::jit {

enum DumpFlags : uint8_t {
  kDumpRegions = 1 << 0,
  kDumpTrace = 1 << 1,
  kDumpIr = 1 << 2,
  kDumpRegs = 1 << 3,
  kDumpAsm = 1 << 4,
};

enum class PerfMode : uint8_t { Off, Map, Jitdump };
enum class ProfileMode : uint8_t { Off, Lines, Full };

struct Settings {
  static constexpr uint32_t kUsualThreshold = 200;

  uint32_t hot_loop = kUsualThreshold;
  uint32_t hot_func = kUsualThreshold;
  uint32_t hot_side_exit = 20;
  // A threshold that the user has set is taken at its word, even if that is the usual one.
  bool has_own_hot_loop = false;
  bool has_own_hot_func = false;
  bool has_own_hot_side_exit = false;
  // Bit i is for the i-th ini option. The first has those that the user has set, the second those with other values
  // than their defaults.
  uint32_t given_options = 0;
  uint32_t changed_options = 0;
  size_t buffer_size = size_t{64} << 20;
  vm::Lazy<std::string> cache_dir;  // It is absolute, or empty if no profiles are kept.
  bool share = true;
  bool huge_pages = true;
  PerfMode perf = PerfMode::Off;
  bool gdb = false;
  ProfileMode profile = ProfileMode::Lines;
  bool has_stats_file = false;  // without one there is nowhere for a profile to go
  unsigned dump = 0;
  bool verify = false;
  bool count_oplines = false;
  uint64_t stress_exits = 0;  // a seed; 0 is off
  int64_t max_traces = -1;    // negative for no limit
  uint64_t skip_traces = 0;
  uint64_t disabled_passes = 0;      // bit i switches pass_names()[i] off
  std::vector<std::string> exclude;  // fnmatch patterns for files and functions

  // Everything compiles at the first chance, whatever it costs.
  bool eager() const { return hot_loop == 1 && hot_func == 1 && hot_side_exit == 1; }
};

// Changes take effect for what is recorded and compiled next; buffer_size only before the first compilation.
Settings& settings();
// Each thread has its own settings and counters, between these two.
void start_config();
void end_config();

}  // namespace tj::jit
