#include "ir/analysis/edit.h"

#include <algorithm>
#include <utility>

namespace tj::ir {
namespace {

template <typename Predicate>
void remove_predecessors_if(Graph& graph, Block& block, Predicate is_removed) {
  size_t kept = 0;
  for (size_t index = 0; index < block.predecessors.size(); ++index) {
    if (is_removed(index)) continue;
    if (kept != index) {
      block.predecessors[kept] = block.predecessors[index];
      for (const Ref phi : block.phis) graph.operands(phi)[kept] = graph.operand(phi, index);
    }
    ++kept;
  }
  block.predecessors.resize(kept);
  for (const Ref phi : block.phis) graph[phi].operands.count = kept;
}

// Optimistic: a loop's phi is taken to be its first input until a back edge brings something else. Each round
// refutes at least one such guess, and those that survive hold by induction over the iterations.
class TrivialPhis {
 public:
  TrivialPhis(const Graph& graph, const Cfg& cfg) : graph_(graph), cfg_(cfg), values_(graph.instr_count()) {
    for (const BlockId id : cfg.order())
      phis_.insert(phis_.end(), graph.block(id).phis.begin(), graph.block(id).phis.end());
    do {
      guess();
    } while (refute());
  }

  // Those that are trivial.
  std::span<const Ref> phis() const { return phis_; }
  Ref value(Ref ref) const { return values_[ref.id] ? values_[ref.id] : ref; }

 private:
  bool inputs_agree(Ref phi) const {
    const std::span<const Ref> inputs = graph_.operands(phi);
    const Ref first = value(inputs[0]);
    return std::all_of(inputs.begin() + 1, inputs.end(), [&](Ref input) { return value(input) == first; });
  }

  void guess() {
    for (Ref& phi : phis_) {
      const bool trivial = cfg_.is_loop_header(graph_[phi].block) || inputs_agree(phi);
      values_[phi.id] = trivial ? value(graph_.operand(phi, 0)) : Ref{};
      if (!trivial) phi = {};
    }
    std::erase(phis_, Ref{});
  }

  // Values change only once all guesses are checked: half-updated ones could refute a true guess.
  bool refute() {
    refuted_.clear();
    for (Ref& phi : phis_) {
      if (cfg_.is_loop_header(graph_[phi].block) && !inputs_agree(phi)) refuted_.push_back(std::exchange(phi, {}));
    }
    for (const Ref phi : refuted_) values_[phi.id] = {};
    std::erase(phis_, Ref{});
    return !refuted_.empty();
  }

  const Graph& graph_;
  const Cfg& cfg_;
  Vector<Ref> values_;
  Vector<Ref> phis_;
  Vector<Ref> refuted_;
};

}  // namespace

void Replacements::apply(Graph& graph) const {
  const auto replace = [this](std::span<Ref> refs) {
    for (Ref& ref : refs) ref = (*this)(ref);
  };
  for (BlockId id = 0; id < graph.block_count(); ++id) {
    for (const Ref phi : graph.block(id).phis) replace(graph.operands(phi));
    for (const Ref ref : graph.block(id).instrs) replace(graph.operands(ref));
  }
  for (SnapshotId id = 0; id < graph.snapshot_count(); ++id) replace(graph.snapshot_values(id));
}

Vector<uint32_t> count_uses(const Graph& graph) {
  Vector<uint32_t> uses(graph.instr_count());
  const auto count = [&](std::span<const Ref> refs) {
    for (const Ref ref : refs) ++uses[ref.id];
  };
  for (BlockId id = 0; id < graph.block_count(); ++id) {
    for (const Ref phi : graph.block(id).phis) count(graph.operands(phi));
    for (const Ref ref : graph.block(id).instrs) {
      count(graph.operands(ref));
      if (graph[ref].snapshot != kNoSnapshot) count(graph.snapshot_values(graph[ref].snapshot));
    }
  }
  return uses;
}

void keep_one_successor(Graph& graph, BlockId id, BlockId kept) {
  Block& block = graph.block(id);
  Instr& last = graph[block.instrs.back()];
  last = {.op = Op::Jump, .block = id, .origin = last.origin};
  for (const BlockId to : block.successors) {
    if (to != kept) graph.block(to).predecessors.clear();
  }
  block.successors.assign(1, kept);
  block.cases.clear();
}

size_t predecessor_index(const Graph& graph, BlockId from, BlockId to) {
  const Vector<BlockId>& predecessors = graph.block(to).predecessors;
  return std::find(predecessors.begin(), predecessors.end(), from) - predecessors.begin();
}

void remove_predecessor(Graph& graph, BlockId id, size_t index) {
  remove_predecessors_if(graph, graph.block(id), [index](size_t other) { return other == index; });
}

void remove_unreachable(Graph& graph) {
  Vector<uint8_t> reached(graph.block_count());
  Vector<BlockId> blocks{0};
  blocks.reserve(graph.block_count());
  reached[0] = 1;
  for (size_t next = 0; next < blocks.size(); ++next) {
    for (const BlockId to : graph.block(blocks[next]).successors) {
      if (std::exchange(reached[to], 1) == 0) blocks.push_back(to);
    }
  }
  for (BlockId id = 0; id < graph.block_count(); ++id) {
    if (reached[id] == 0) graph.block(id) = {};
  }
  for (const BlockId id : blocks) {
    Block& block = graph.block(id);
    if (block.predecessors.size() < 2) continue;
    remove_predecessors_if(graph, block,
                           [&](size_t index) { return graph.block(block.predecessors[index]).successors.empty(); });
  }
}

bool remove_trivial_phis(Graph& graph, const Cfg& cfg) {
  const TrivialPhis trivial(graph, cfg);
  if (trivial.phis().empty()) return false;
  Replacements replacements(graph);
  for (const Ref phi : trivial.phis()) replacements.set(phi, trivial.value(phi));
  for (const BlockId id : cfg.order()) {
    std::erase_if(graph.block(id).phis, [&](Ref phi) { return trivial.value(phi) != phi; });
  }
  replacements.apply(graph);
  return true;
}

}  // namespace tj::ir
