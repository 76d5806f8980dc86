// Which values are live where, and how far off their next use is (after Braun and Hack, "Register Spilling and
// Live-Range Splitting for SSA-Form Programs").
//
// A distance counts nodes along the shortest path. An edge that leaves a loop or enters cold code counts as very long,
// and a snapshot keeps a value alive without being a use, so the value that is furthest off is the one to evict.
#pragma once

#include <algorithm>
#include <array>

#include "jit/backend/regalloc/program.h"

namespace tj::jit {

// A next use is a node's position plus a distance, or this.
inline constexpr uint32_t kDead = ~uint32_t{0};
inline constexpr uint32_t kOnlyInSnapshots = 1 << 30;

// Outer loops weigh more, so that a use behind an inner loop still counts as one within the outer.
constexpr uint32_t loop_exit_distance(uint32_t depth) { return uint32_t{1} << (27 - 3 * std::min(depth, 4U)); }
inline constexpr uint32_t kFarDistance = loop_exit_distance(4);

struct LiveValue {
  ir::Ref value;
  uint32_t distance;
};

struct ValueFacts {
  uint32_t begin = 0;  // it is live at no position outside [begin, end]
  uint32_t end = 0;
  uint32_t first_use = kDead;
  RegisterSet avoid = 0;  // what the hot calls that it outlives clobber
  ir::Ref goal{};         // a phi that it flows into
  Register preferred = kNoRegister;
};

// Of a loop's hot blocks.
struct LoopFacts {
  std::array<uint32_t, 2> pressure{};  // the most values that are live at once, by ValueClass
  RegisterSet clobbers = 0;
  RegisterSet clobbers_each_time = 0;
};

struct Liveness {
  struct Run {
    uint32_t first = 0;
    uint32_t count = 0;
  };

  // Without the block's own phis.
  std::span<const LiveValue> live_in(ir::BlockId block) const {
    return {live_values.data() + live_in_runs[block].first, live_in_runs[block].count};
  }
  // The values of a node's snapshot that are dead after it.
  std::span<const ir::Ref> dying_in_snapshot(uint32_t node) const {
    return {dying_values.data() + dying_runs[node].first, dying_runs[node].count};
  }

  ir::Vector<ValueFacts> values;   // by Ref
  ir::Vector<uint32_t> next_uses;  // parallel to Program::uses: the value's next use after that node
  ir::Vector<LoopFacts> loops;     // parallel to Cfg::loops()
  ir::Vector<Run> live_in_runs;
  ir::Vector<LiveValue> live_values;
  ir::Vector<Run> dying_runs;
  ir::Vector<ir::Ref> dying_values;
};

Liveness analyse_liveness(const Program& program);

}  // namespace tj::jit
