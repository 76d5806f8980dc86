// What the guards and branches that dominate the current point of a walk have established.
//
// For each pair of values that was tested, it keeps the outcomes that are left. It also narrows the values' ranges in
// the folder, and widens them again when the walk leaves the blocks that the test dominates.
#pragma once

#include "ir/analysis/scoped_table.h"
#include "ir/core/fold.h"

namespace tj::ir {

class Facts {
 public:
  Facts(const Graph& graph, const Cfg& cfg, Folder& folder)
      : graph_(graph), cfg_(cfg), folder_(folder), relations_(cfg, graph.instr_count() / 2) {}

  void enter(BlockId block);
  // Notes that the condition holds from here on.
  void relate(Condition test);
  // Narrows the operands of a condition that holds from here on.
  void narrow_operands(Condition test);
  void narrow_to(Ref value, const Range& range);

  std::optional<bool> decide(Condition test) const;

 private:
  struct Relation {
    Ref left;
    Ref right;
    bool of_bits;
    Outcomes possible;
  };
  struct Narrowing {
    Range before;
    Ref value;
    BlockId block;
  };

  Outcomes recall(Condition ordered) const;

  const Graph& graph_;
  const Cfg& cfg_;
  Folder& folder_;
  ScopedTable<Relation> relations_;
  Vector<Narrowing> narrowings_;
  BlockId block_ = 0;
};

}  // namespace tj::ir
