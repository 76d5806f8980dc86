// A depth-first search ranks the blocks. In a reducible graph the edges against that ranking are the back edges, so
// dominators need one pass (Cooper, Harvey and Kennedy) and a loop is what lies between a header and its back edges.
#include "ir/analysis/cfg.h"

#include <algorithm>
#include <utility>

#include "ir/core/reversed.h"

namespace tj::ir {
namespace {

constexpr uint32_t kUnranked = ~uint32_t{0};

struct Node {
  uint32_t rank = kUnranked;  // in reverse postorder
  BlockId dominator = kNoBlock;
  BlockId enclosing = kNoBlock;  // the header of the innermost loop around the block, not counting its own
  uint32_t forward_edges = 0;    // incoming, and not back edges
  bool is_header = false;
};

Vector<BlockId> reverse_postorder(const Graph& graph, Vector<Node>& nodes) {
  Vector<BlockId> order;
  Vector<std::pair<BlockId, uint32_t>> path;  // with the next successor to visit
  order.reserve(nodes.size());
  path.reserve(nodes.size());
  path.emplace_back(0, 0);
  nodes[0].rank = 0;
  while (!path.empty()) {
    auto& [block, next] = path.back();
    const Vector<BlockId>& successors = graph.block(block).successors;
    if (next == successors.size()) {
      order.push_back(block);
      path.pop_back();
    } else if (const BlockId successor = successors[next++]; nodes[successor].rank == kUnranked) {
      nodes[successor].rank = 0;
      path.emplace_back(successor, 0);
    }
  }
  std::reverse(order.begin(), order.end());
  for (uint32_t rank = 0; rank < order.size(); ++rank) nodes[order[rank]].rank = rank;
  return order;
}

BlockId common_dominator(const Vector<Node>& nodes, BlockId left, BlockId right) {
  while (left != right) {
    BlockId& lower = nodes[left].rank > nodes[right].rank ? left : right;
    lower = nodes[lower].dominator;
  }
  return left;
}

void find_dominators(const Graph& graph, std::span<const BlockId> ranked, Vector<Node>& nodes) {
  for (const BlockId block : ranked) {
    Node& node = nodes[block];
    // Last edge first: where a chain of tests shares one join, each step then climbs one level.
    for (const BlockId from : reversed(graph.block(block).predecessors)) {
      if (nodes[from].rank < node.rank) {
        node.dominator = node.forward_edges++ == 0 ? from : common_dominator(nodes, node.dominator, from);
      } else if (nodes[from].rank != kUnranked) {
        node.is_header = true;
      }
    }
  }
}

// Inner loops first, so that an outer one steps over each of them by its header.
void find_loops(const Graph& graph, std::span<const BlockId> ranked, Vector<Node>& nodes) {
  Vector<BlockId> pending;
  for (const BlockId header : reversed(ranked)) {
    if (!nodes[header].is_header) continue;
    for (const BlockId from : graph.block(header).predecessors) {
      if (nodes[from].rank >= nodes[header].rank) pending.push_back(from);
    }
    while (!pending.empty()) {
      BlockId block = pending.back();
      pending.pop_back();
      if (nodes[block].rank == kUnranked) continue;
      while (nodes[block].enclosing != kNoBlock) block = nodes[block].enclosing;
      if (block == header) continue;
      require(nodes[block].rank > nodes[header].rank, "the graph is irreducible");
      nodes[block].enclosing = header;
      for (const BlockId from : graph.block(block).predecessors) pending.push_back(from);
    }
  }
}

// For each loop, a stack of the blocks whose forward edges have all been placed.
class ReadyBlocks {
 public:
  explicit ReadyBlocks(size_t blocks) : top_(blocks + 1, kNoBlock), below_(blocks) {}
  void push(BlockId header, BlockId block) { below_[block] = std::exchange(top(header), block); }
  BlockId pop(BlockId header) {
    const BlockId block = top(header);
    if (block != kNoBlock) top(header) = below_[block];
    return block;
  }

 private:
  BlockId& top(BlockId header) { return header == kNoBlock ? top_.back() : top_[header]; }

  Vector<BlockId> top_;
  Vector<BlockId> below_;
};

}  // namespace

Cfg::Cfg(const Graph& graph) : facts_(graph.block_count()) {
  Vector<Node> nodes(graph.block_count());
  const Vector<BlockId> ranked = reverse_postorder(graph, nodes);
  find_dominators(graph, ranked, nodes);
  find_loops(graph, ranked, nodes);

  order_.reserve(ranked.size());
  ReadyBlocks ready(nodes.size());
  ready.push(kNoBlock, 0);
  for (uint32_t loop = kNoLoop;;) {
    const auto position = static_cast<uint32_t>(order_.size());
    const BlockId block = ready.pop(loop == kNoLoop ? kNoBlock : loops_[loop].header);
    if (block == kNoBlock) {
      if (loop == kNoLoop) break;
      loops_[loop].end = position;
      loop = loops_[loop].parent;
      continue;
    }
    if (nodes[block].is_header) {
      loops_.push_back({block, loop, loop == kNoLoop ? 1 : loops_[loop].depth + 1, position, position});
      loop = loops_.size() - 1;
    }
    facts_[block] = {.position = position, .dominator = nodes[block].dominator, .loop = loop};
    order_.push_back(block);
    for (const bool cold : {true, false}) {
      for (const BlockId to : reversed(graph.block(block).successors)) {
        if (graph.block(to).cold != cold || is_reachable(to)) continue;
        if (--nodes[to].forward_edges == 0) ready.push(nodes[to].enclosing, to);
      }
    }
  }
  require(order_.size() == ranked.size(), "the edge lists disagree");
  number_dominator_tree();
}

Vector<BlockId> Cfg::dominator_order() const {
  Vector<BlockId> blocks(order_.size());
  for (const BlockId block : order_) blocks[facts_[block].tree_entry] = block;
  return blocks;
}

Vector<AliasSet> Cfg::loop_writes(const Graph& graph) const {
  Vector<AliasSet> writes(loops_.size());
  for (const BlockId block : order_) {
    if (facts_[block].loop == kNoLoop) continue;
    for (const Ref ref : graph.block(block).instrs) {
      if (has(graph[ref].op, kWrites)) writes[facts_[block].loop] |= graph[ref].alias;
    }
  }
  for (size_t loop = loops_.size(); loop-- > 0;) {
    if (loops_[loop].parent != kNoLoop) writes[loops_[loop].parent] |= writes[loop];
  }
  return writes;
}

// Gives each subtree a range of numbers, its root's first.
void Cfg::number_dominator_tree() {
  Vector<uint32_t> sizes(facts_.size(), 1);
  for (const BlockId block : reversed(order().subspan(1))) sizes[facts_[block].dominator] += sizes[block];
  facts_[0].tree_exit = 1;
  for (const BlockId block : order().subspan(1)) {
    // A block's tree_exit is the next free number until all its children have theirs.
    uint32_t& next_free = facts_[facts_[block].dominator].tree_exit;
    facts_[block].tree_entry = next_free;
    facts_[block].tree_exit = next_free + 1;
    next_free += sizes[block];
  }
}

}  // namespace tj::ir
