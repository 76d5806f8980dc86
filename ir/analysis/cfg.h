// Order, dominators and loops of a graph's reachable blocks. It holds until an edge changes.
#pragma once

#include "ir/core/graph.h"

namespace tj::ir {

inline constexpr uint32_t kNoLoop = ~uint32_t{0};

struct Loop {
  BlockId header;
  uint32_t parent;  // index into Cfg::loops(), or kNoLoop
  uint32_t depth;   // 1 for an outermost loop
  uint32_t begin;   // the loop's blocks are Cfg::order()[begin, end), the header first
  uint32_t end;
};

class Cfg {
 public:
  explicit Cfg(const Graph& graph);

  // Every block comes after its predecessors, but for back edges, and each loop is contiguous.
  // Where that leaves a choice, a block's successor that is not cold follows it, or else its first.
  std::span<const BlockId> order() const { return order_; }
  bool is_reachable(BlockId block) const { return facts_[block].position != kNoBlock; }
  uint32_t position(BlockId block) const { return facts_[block].position; }

  BlockId immediate_dominator(BlockId block) const { return facts_[block].dominator; }  // kNoBlock for the entry
  // A block dominates itself.
  bool dominates(BlockId above, BlockId below) const {
    return facts_[above].tree_entry <= facts_[below].tree_entry && facts_[below].tree_exit <= facts_[above].tree_exit;
  }

  // Like order(), but each block is followed at once by all that it dominates, so loops need not be contiguous.
  Vector<BlockId> dominator_order() const;

  // In the order of their headers, so an outer loop precedes its inner ones.
  std::span<const Loop> loops() const { return loops_; }
  std::span<const BlockId> blocks(const Loop& loop) const { return order().subspan(loop.begin, loop.end - loop.begin); }
  uint32_t innermost_loop(BlockId block) const { return facts_[block].loop; }
  bool is_loop_header(BlockId block) const {
    return facts_[block].loop != kNoLoop && loops_[facts_[block].loop].header == block;
  }
  bool contains(const Loop& loop, BlockId block) const {
    return loop.begin <= position(block) && position(block) < loop.end;
  }
  // For each loop, the memory that its blocks write.
  Vector<AliasSet> loop_writes(const Graph& graph) const;

 private:
  struct BlockFacts {
    uint32_t position = kNoBlock;
    BlockId dominator = kNoBlock;
    uint32_t tree_entry = 0;
    uint32_t tree_exit = 0;
    uint32_t loop = kNoLoop;
  };

  void number_dominator_tree();

  Vector<BlockId> order_;
  Vector<BlockFacts> facts_;
  Vector<Loop> loops_;
};

}  // namespace tj::ir
