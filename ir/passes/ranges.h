// Value ranges. The shared walk (rewriter.h), in which every dominating test narrows both its operands and a loop's
// phis have the ranges that induction proves. The folding rules do the rest: checked arithmetic that cannot overflow
// becomes plain, and guards and masks that change nothing vanish.
//
// A test may now vanish in favour of tests of other values, so afterwards nothing that may trap can be moved.
#pragma once

#include "ir/analysis/induction.h"
#include "ir/analysis/rewriter.h"

namespace tj::ir {

class RangeRewriter : public Rewriter {
 public:
  RangeRewriter(Graph& graph, const Cfg& cfg) : Rewriter(graph, cfg), induction_(graph, cfg, folder_, replacements_) {}

 private:
  bool narrows(Condition /*test*/) const final { return true; }
  Range loop_phi_range(Ref phi, const Range& initial) final { return induction_.phi_range(phi, initial); }

  Induction induction_;
};

}  // namespace tj::ir
