// Changes to a graph that several passes need.
#pragma once

#include "ir/analysis/cfg.h"

namespace tj::ir {

// Each value's stand-in, if it has one.
class Replacements {
 public:
  explicit Replacements(const Graph& graph) : values_(graph.instr_count()) {}

  void set(Ref old_value, Ref new_value) { values_[old_value.id] = new_value; }
  Ref operator()(Ref ref) const {
    while (ref.id < values_.size() && values_[ref.id]) ref = values_[ref.id];
    return ref;
  }
  // To the operands in all blocks, and to all snapshots.
  void apply(Graph& graph) const;

 private:
  Vector<Ref> values_;
};

// By id. A snapshot's values count once for each instruction that has it.
Vector<uint32_t> count_uses(const Graph& graph);

// Makes a block's last instruction a jump to one of its successors. The others lose their only edge.
void keep_one_successor(Graph& graph, BlockId id, BlockId kept);

size_t predecessor_index(const Graph& graph, BlockId from, BlockId to);
// With the inputs that it gives to phis. The block at its other end is the caller's business.
void remove_predecessor(Graph& graph, BlockId id, size_t index);

// Empties the blocks that cannot be reached, and drops their edges and those of blocks that now end in an exit.
void remove_unreachable(Graph& graph);

// Removes the phis that can only ever be one value, also through cycles of phis, and says whether there were any.
bool remove_trivial_phis(Graph& graph, const Cfg& cfg);

}  // namespace tj::ir
