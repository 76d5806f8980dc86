// Loops and live ranges of one function's bytecode.
//
// A loop is the range from the target of a backward jump to the last such jump. Regions are lowered in bytecode
// order, and an edge into the middle of a loop (`for` enters at its condition; so do goto and a resumed generator)
// gets its own copy of the loop's rest. That rotates loops, and keeps the graph reducible with no dominator analysis.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "vm/bytecode/bytecode.h"

namespace tj::jit {

struct LoopRange {
  uint32_t head;
  uint32_t end;         // past the last opline
  uint32_t height = 0;  // It has loops within loops to this depth.

  bool contains(uint32_t index) const { return head <= index && index < end; }
};

// One bit for each of the first CVs. The others count as always live.
using VariableSet = uint64_t;
inline constexpr uint32_t kTrackedVariables = 64;

class Flow {
 public:
  explicit Flow(const vm::Code& code) : code_(code) {}

  // By head. They nest properly.
  std::span<const LoopRange> loops() const {
    if (is_head_.empty()) find_loops();
    return loops_;
  }
  const LoopRange* loop_at(uint32_t head) const;
  bool is_loop_head(uint32_t index) const { return !loops().empty() && is_head_[index]; }

  // The CVs whose values something may still read, from before this opline on. A dead CV is never undefined where it
  // is read, but its destructor's moment still matters.
  VariableSet live_variables(uint32_t index) const;

  void forget_live_ranges() const { live_ = std::vector<VariableSet>(); }

  // Where the opline's handler can go, if it does not throw.
  std::vector<uint32_t> successors(const vm::Instr& instr) const;

 private:
  void find_loops() const;
  void find_live_ranges() const;

  const vm::Code& code_;
  // These are made at their first use, since a worker that only runs a function's code needs none.
  mutable std::vector<LoopRange> loops_;
  mutable std::vector<bool> is_head_;
  mutable std::vector<VariableSet> live_;
};

}  // namespace tj::jit
