// Threads jumps and merges straight-line blocks. (The forward walk has already removed the edges that cannot be taken.)
//
// Threading is for what `a && b` leaves: a join that does nothing but branch on its one phi. An edge that brings a
// constant goes straight to the side that it would take. The phi has no other use, so no new phi is needed.
#include <algorithm>

#include "ir/analysis/edit.h"
#include "ir/core/condition.h"
#include "ir/passes/passes.h"

namespace tj::ir {
namespace {

bool only_branches_on_its_phi(const Graph& graph, const Block& block) {
  if (block.phis.size() != 1 || block.instrs.size() != 1 || graph[block.instrs[0]].op != Op::Branch) return false;
  const Condition test = condition_of(graph, block.instrs[0]);
  return test.left == block.phis[0] && graph.int_constant(test.right) &&
         graph.block(block.successors[0]).phis.empty() && graph.block(block.successors[1]).phis.empty();
}

// Makes room for more edges into a branch's successor, by putting an empty block on the branch's own.
void split_edge(Graph& graph, BlockId from, size_t side) {
  const BlockId to = graph.block(from).successors[side];
  const BlockId middle = graph.add_block(graph.block(to).cold);
  graph.append(middle, graph.add_instr({.op = Op::Jump, .origin = graph[graph.block(from).instrs.back()].origin}, {}));
  graph.block(from).successors[side] = middle;
  graph.block(middle).predecessors.push_back(from);
  graph.block(to).predecessors.clear();
  graph.add_edge(middle, to);
}

bool thread_through(Graph& graph, BlockId id) {
  const Condition test = condition_of(graph, graph.block(id).instrs[0]);
  const Range right = Range::exactly(graph[test.right].imm);
  const std::array targets = {graph.block(id).successors[0], graph.block(id).successors[1]};
  bool threaded = false;
  for (size_t index = graph.block(id).predecessors.size(); index-- > 0;) {
    const std::optional<int64_t> input = graph.int_constant(graph.operand(test.left, index));
    if (!input) continue;
    const size_t side = answer(test.cond, possible_outcomes(test.cond, Range::exactly(*input), right)) == true ? 0 : 1;
    if (graph.block(id).successors[side] == targets[side]) split_edge(graph, id, side);
    const BlockId from = graph.block(id).predecessors[index];
    remove_predecessor(graph, id, index);
    graph.block(from).successors.clear();
    graph.add_edge(from, targets[side]);
    threaded = true;
  }
  return threaded;
}

bool thread_jumps(Graph& graph) {
  Vector<BlockId> joins;
  for (BlockId id = 0; id < graph.block_count(); ++id) {
    const Block& block = graph.block(id);
    if (block.predecessors.size() > 1 && only_branches_on_its_phi(graph, block)) joins.push_back(id);
  }
  if (joins.empty()) return false;

  const Cfg cfg(graph);
  const Vector<uint32_t> uses = count_uses(graph);
  // Going round a loop's header would give the loop a second entry.
  std::erase_if(joins, [&](BlockId id) { return cfg.is_loop_header(id) || uses[graph.block(id).phis[0].id] != 1; });
  bool threaded = false;
  for (const BlockId id : joins) threaded |= thread_through(graph, id);
  if (threaded) remove_unreachable(graph);
  return threaded;
}

void absorb_successor(Graph& graph, BlockId id) {
  Block& block = graph.block(id);
  const BlockId next_id = block.successors[0];
  Block& next = graph.block(next_id);
  block.instrs.pop_back();
  if (block.instrs.empty() && block.predecessors.size() == 1) block.cold |= next.cold;
  for (const Ref ref : next.instrs) graph.append(id, ref);
  for (const BlockId to : next.successors) graph.block(to).predecessors[predecessor_index(graph, next_id, to)] = id;
  block.successors = std::move(next.successors);
  block.cases = std::move(next.cases);
  next = {};
}

bool follows_only_a_jump(const Graph& graph, BlockId id) {
  const Vector<BlockId>& predecessors = graph.block(id).predecessors;
  return predecessors.size() == 1 && graph[graph.block(predecessors[0]).instrs.back()].op == Op::Jump;
}

// Starts only from the head of a chain, so that each instruction moves once.
void merge_blocks(Graph& graph) {
  std::optional<Replacements> replacements;
  for (BlockId id = 0; id < graph.block_count(); ++id) {
    if (follows_only_a_jump(graph, id)) continue;
    const Block& block = graph.block(id);
    while (block.successors.size() == 1 && follows_only_a_jump(graph, block.successors[0])) {
      for (const Ref phi : graph.block(block.successors[0]).phis) {
        if (!replacements) replacements.emplace(graph);
        replacements->set(phi, graph.operand(phi, 0));
      }
      absorb_successor(graph, id);
    }
  }
  if (replacements) replacements->apply(graph);
}

}  // namespace

bool simplify_cfg(Graph& graph) {
  merge_blocks(graph);
  if (!thread_jumps(graph)) return false;
  merge_blocks(graph);
  return true;
}

}  // namespace tj::ir
