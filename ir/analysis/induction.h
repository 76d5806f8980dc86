// Ranges for a loop's phis, before the walk has been through the loop.
//
// It guesses a range, works out what the back edges would bring if the phi were in it, and keeps the guess if that is
// in it too: a proof by induction over the iterations. The guesses are that the phi never falls below its first
// value, never below 0, and never rises above its first value. Tests that dominate a back edge count, which is what
// keeps a plain `i + 1` from wrapping.
#pragma once

#include "ir/analysis/edit.h"
#include "ir/core/fold.h"

namespace tj::ir {

class Induction {
 public:
  Induction(const Graph& graph, const Cfg& cfg, const Folder& folder, const Replacements& replacements);

  Range phi_range(Ref phi, const Range& initial);

 private:
  // `value cond bound` holds at the end of the block.
  struct Test {
    Cond cond;
    Ref bound;
    BlockId block;
    uint32_t next;  // of the same value, or 0
  };

  void note(Condition test, BlockId block);
  Range after_iteration(const Range& guess, Range result);
  Range estimate(Ref value);
  Range estimate_definition(Ref value);

  const Graph& graph_;
  const Cfg& cfg_;
  const Folder& folder_;
  const Replacements& replacements_;
  Vector<Test> tests_;
  Vector<uint32_t> first_tests_;  // by value

  // The question at hand.
  Ref phi_;
  Range guess_;
  BlockId latch_ = 0;
  int budget_ = 0;
};

}  // namespace tj::ir
