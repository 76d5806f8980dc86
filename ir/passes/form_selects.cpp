// A branch whose arms only choose between Ints becomes selects, which cannot be mispredicted. Each arm is one hot
// block with at most one cheap pure instruction, and both then always run.
#include <algorithm>

#include "ir/analysis/edit.h"
#include "ir/core/fold.h"
#include "ir/passes/passes.h"

namespace tj::ir {
namespace {

constexpr size_t kMaxSelects = 2;

bool is_cheap(const Graph& graph, Ref ref) {
  const Op op = graph[ref].op;
  return !has(op, ~(kCommutes | kCompares)) && graph[ref].type == Type::Int && op != Op::MulHigh &&
         graph[graph.operand(ref, 0)].type == Type::Int;
}

bool is_short_arm(const Graph& graph, const Block& arm) {
  if (arm.cold || !arm.phis.empty() || graph[arm.instrs.back()].op != Op::Jump) return false;
  return arm.instrs.size() == 1 || (arm.instrs.size() == 2 && is_cheap(graph, arm.instrs[0]));
}

struct Diamond {
  BlockId top;
  std::array<BlockId, 2> arms;
  BlockId join;
  std::array<size_t, 2> edges;  // the arms' places among the join's predecessors
};

std::optional<Diamond> match_diamond(const Graph& graph, BlockId top) {
  const Block& block = graph.block(top);
  if (block.instrs.empty() || graph[block.instrs.back()].op != Op::Branch) return std::nullopt;
  const std::array arms = {block.successors[0], block.successors[1]};
  if (!is_short_arm(graph, graph.block(arms[0])) || !is_short_arm(graph, graph.block(arms[1]))) return std::nullopt;
  const BlockId join = graph.block(arms[0]).successors[0];
  if (join != graph.block(arms[1]).successors[0]) return std::nullopt;

  const std::array edges = {predecessor_index(graph, arms[0], join), predecessor_index(graph, arms[1], join)};
  size_t selects = 0;
  for (const Ref phi : graph.block(join).phis) {
    if (graph.operand(phi, edges[0]) == graph.operand(phi, edges[1])) continue;
    if (graph[phi].type != Type::Int || ++selects > kMaxSelects) return std::nullopt;
  }
  return Diamond{top, arms, join, edges};
}

// The first arm stays, empty, as the edge into the join.
void flatten(Graph& graph, Folder& folder, const Diamond& diamond) {
  const Ref branch = graph.block(diamond.top).instrs.back();
  const Condition test = condition_of(graph, branch);
  graph.block(diamond.top).instrs.pop_back();
  for (const BlockId arm : diamond.arms) {
    Vector<Ref>& instrs = graph.block(arm).instrs;
    if (instrs.size() == 1) continue;
    graph.append(diamond.top, instrs[0]);
    instrs.erase(instrs.begin());
  }
  for (const Ref phi : graph.block(diamond.join).phis) {
    const Ref if_true = graph.operand(phi, diamond.edges[0]);
    const Ref if_false = graph.operand(phi, diamond.edges[1]);
    if (if_true == if_false) continue;
    Draft draft({.op = Op::Select,
                 .type = Type::Int,
                 .cond = test.cond,
                 .origin = graph[branch].origin,
                 .name = graph[phi].name},
                std::array{test.left, test.right, if_true, if_false});
    std::optional<Ref> value = folder.fold(draft);
    if (!value) {
      value = graph.add_instr(draft.instr, draft.operands());
      graph.append(diamond.top, *value);
    }
    graph.operands(phi)[diamond.edges[0]] = *value;
  }
  graph.append(diamond.top, branch);
  keep_one_successor(graph, diamond.top, diamond.arms[0]);
  remove_predecessor(graph, diamond.join, diamond.edges[1]);
  graph.block(diamond.arms[1]) = {};
}

}  // namespace

bool form_selects(Graph& graph) {
  Folder folder(graph);
  bool changed = false;
  for (BlockId id = 0; id < graph.block_count(); ++id) {
    if (const std::optional<Diamond> diamond = match_diamond(graph, id)) {
      flatten(graph, folder, *diamond);
      changed = true;
    }
  }
  return changed;
}

}  // namespace tj::ir
