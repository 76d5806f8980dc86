// One backward walk, and a second for the blocks in loops. In a reducible SSA graph, a walk that ignores back edges
// finds all that is live into a loop's header, except for what is live throughout an enclosing loop.
#include "jit/backend/regalloc/liveness.h"

namespace tj::jit {
namespace {

using ir::BlockId;
using ir::Ref;

constexpr uint32_t kColdEdgeDistance = 1 << 26;

class Analysis {
 public:
  explicit Analysis(const Program& program)
      : program_(program), graph_(program.graph), cfg_(program.cfg), next_use_(graph_.instr_count(), kDead) {
    result_.values.resize(graph_.instr_count());
    result_.next_uses.resize(program.uses.size(), kDead);
    result_.loops.resize(cfg_.loops().size());
    result_.live_in_runs.resize(graph_.block_count());
    result_.live_values.reserve(16 * cfg_.order().size());
    result_.dying_runs.resize(program.nodes.size());
  }

  Liveness run() {
    for (uint32_t end = cfg_.order().size(); end > 0;) {
      uint32_t begin = end - 1;
      if (uint32_t loop = cfg_.innermost_loop(cfg_.order()[begin]); loop != ir::kNoLoop) {
        while (cfg_.loops()[loop].parent != ir::kNoLoop) loop = cfg_.loops()[loop].parent;
        begin = cfg_.loops()[loop].begin;
        find_header_values(loop);
      }
      while (end > begin) walk_block(cfg_.order()[--end]);
    }
    sum_up_nested_loops();
    return std::move(result_);
  }

 private:
  void find_header_values(uint32_t outermost) {
    const std::span<const ir::Loop> loops = cfg_.loops();
    for (uint32_t position = loops[outermost].end; position-- > loops[outermost].begin;) {
      sketch_block(cfg_.order()[position]);
    }
    for (uint32_t index = outermost + 1; index < loops.size() && loops[index].depth > 1; ++index) {
      const ir::Loop& loop = loops[index];
      add_live_in(loop.header, 0, 0);
      add_live_in(loops[loop.parent].header, 0, loop_exit_distance(loop.depth));
      save_live_in(loop.header, 0);
    }
  }

  void sketch_block(BlockId block) {
    const NodeRange range = program_.blocks[block];
    start_at_end(block);
    for (uint32_t position = range.end; position-- > range.begin;) {
      const Node& node = program_.nodes[position];
      if (node.result) define(node.result, position + 1);
      for (const Use& use : program_.uses_of(node)) note_use(use.value, position);
      if (node.snapshot == ir::kNoSnapshot) continue;
      for (const Ref value : graph_.snapshot_values(node.snapshot)) note_use(value, position + kOnlyInSnapshots);
    }
    finish_at_start(block);
  }

  void walk_block(BlockId block) {
    const NodeRange range = program_.blocks[block];
    start_at_end(block);
    for (const Ref value : live_) extend(value, range.end - 1);
    LoopFacts load;
    for (uint32_t position = range.end; position-- > range.begin;) {
      const Node& node = program_.nodes[position];
      if (node.result) define(node.result, position + 1);
      if (node.clobbers != 0 && !range.cold) note_clobbers(node.clobbers);
      walk_uses(node, position);
      load.clobbers |= node.clobbers;
      load.pressure = {std::max(load.pressure[0], live_count_[0]), std::max(load.pressure[1], live_count_[1])};
    }
    finish_at_start(block);
    if (!range.cold) add_to_loop(block, load);
  }

  void walk_uses(const Node& node, uint32_t position) {
    const std::span<const Use> uses = program_.uses_of(node);
    for (size_t index = 0; index < uses.size(); ++index) {
      const Use& use = uses[index];
      result_.next_uses[node.first_use + index] = next_use_[use.value.id];
      if (next_use_[use.value.id] == kDead && !program_.is_floating(use.value)) note_last_use(node, use, position);
    }
    if (node.snapshot != ir::kNoSnapshot) walk_snapshot(node.snapshot, position);
    for (const Use& use : uses) note_use(use.value, position);
  }

  void note_last_use(const Node& node, const Use& use, uint32_t position) {
    extend(use.value, position);
    ValueFacts& facts = result_.values[use.value.id];
    if (use.need == Need::Fixed) facts.preferred = use.fixed;
    if (node.works_in_place && !use.outlasts_result && !facts.goal) facts.goal = result_.values[node.result.id].goal;
  }

  void walk_snapshot(ir::SnapshotId snapshot, uint32_t position) {
    const uint32_t first = result_.dying_values.size();
    for (const Ref value : graph_.snapshot_values(snapshot)) {
      if (next_use_[value.id] != kDead || program_.is_floating(value)) continue;
      result_.dying_values.push_back(value);
      extend(value, position);
      note_use(value, position + kOnlyInSnapshots);
    }
    result_.dying_runs[position] = {first, static_cast<uint32_t>(result_.dying_values.size() - first)};
  }

  void note_clobbers(RegisterSet clobbers) {
    if ((program_.allocatable & ~clobbers) == 0) return;  // no register is better than another
    std::erase_if(live_, [&](Ref value) { return next_use_[value.id] == kDead; });
    for (const Ref value : live_) result_.values[value.id].avoid |= clobbers;
  }

  void start_at_end(BlockId block) {
    const uint32_t end = program_.blocks[block].end;
    for (const BlockId successor : graph_.block(block).successors) {
      add_live_in(successor, end, edge_distance(block, successor));
      if (program_.is_join(successor)) add_phi_inputs(block, successor);
    }
  }

  void add_live_in(BlockId block, uint32_t position, uint32_t extra_distance) {
    for (const LiveValue live : result_.live_in(block)) {
      note_use(live.value, position + std::min(live.distance + extra_distance, kOnlyInSnapshots));
    }
  }

  // An input is needed as soon as its phi is.
  void add_phi_inputs(BlockId block, BlockId join) {
    const size_t edge = program_.edge_index(block, join);
    const bool is_back_edge = cfg_.position(join) <= cfg_.position(block);
    for (const Ref phi : graph_.block(join).phis) {
      const Ref input = graph_.operand(phi, edge);
      const uint32_t first_use = result_.values[phi.id].first_use;
      const uint32_t distance = first_use == kDead ? 0 : first_use - program_.blocks[join].begin;
      note_use(input, program_.blocks[block].end + std::min(distance, kOnlyInSnapshots));
      Ref& goal = result_.values[input.id].goal;
      if (is_back_edge || !goal) goal = phi;
    }
  }

  uint32_t edge_distance(BlockId from, BlockId to) const {
    if (program_.blocks[to].cold && !program_.blocks[from].cold) return kColdEdgeDistance;
    uint32_t distance = 0;
    for (uint32_t index = cfg_.innermost_loop(from); index != ir::kNoLoop; index = cfg_.loops()[index].parent) {
      if (cfg_.contains(cfg_.loops()[index], to)) break;
      distance = loop_exit_distance(cfg_.loops()[index].depth);
    }
    return distance;
  }

  void finish_at_start(BlockId block) {
    const uint32_t begin = program_.blocks[block].begin;
    if (program_.is_join(block)) {
      for (const Ref phi : graph_.block(block).phis) define(phi, begin);
    }
    save_live_in(block, begin);
  }

  // Also empties the live set.
  void save_live_in(BlockId block, uint32_t position) {
    const uint32_t first = result_.live_values.size();
    for (const Ref value : live_) {
      uint32_t& next_use = next_use_[value.id];
      if (next_use != kDead) result_.live_values.push_back({value, std::min(next_use - position, kOnlyInSnapshots)});
      next_use = kDead;
    }
    result_.live_in_runs[block] = {first, static_cast<uint32_t>(result_.live_values.size() - first)};
    live_.clear();
    live_count_ = {};
  }

  void note_use(Ref value, uint32_t position) {
    uint32_t& next_use = next_use_[value.id];
    if (next_use == kDead) {
      if (program_.is_floating(value)) return;
      live_.push_back(value);
      ++live_count_[static_cast<size_t>(program_.classes[value.id])];
    }
    next_use = std::min(next_use, position);
  }

  void define(Ref value, uint32_t position) {
    ValueFacts& facts = result_.values[value.id];
    facts.begin = position;
    facts.end = std::max(facts.end, position);
    facts.first_use = next_use_[value.id];
    if (facts.first_use != kDead) --live_count_[static_cast<size_t>(program_.classes[value.id])];
    next_use_[value.id] = kDead;
  }

  void extend(Ref value, uint32_t position) {
    uint32_t& end = result_.values[value.id].end;
    end = std::max(end, position);
  }

  void add_to_loop(BlockId block, const LoopFacts& load) {
    const uint32_t loop = cfg_.innermost_loop(block);
    if (loop == ir::kNoLoop) return;
    merge(result_.loops[loop], load);
    if (load.clobbers == 0) return;
    const ir::Vector<BlockId>& entries = graph_.block(cfg_.loops()[loop].header).predecessors;
    const auto is_behind_block = [&](BlockId latch) {
      return program_.blocks[latch].cold || cfg_.dominates(block, latch);
    };
    if (std::all_of(entries.begin() + 1, entries.end(), is_behind_block)) {
      result_.loops[loop].clobbers_each_time |= load.clobbers;
    }
  }

  void sum_up_nested_loops() {
    for (size_t index = result_.loops.size(); index-- > 0;) {
      const uint32_t parent = cfg_.loops()[index].parent;
      if (parent != ir::kNoLoop) merge(result_.loops[parent], result_.loops[index]);
    }
  }

  static void merge(LoopFacts& whole, const LoopFacts& part) {
    whole.clobbers |= part.clobbers;
    whole.pressure = {std::max(whole.pressure[0], part.pressure[0]), std::max(whole.pressure[1], part.pressure[1])};
  }

  const Program& program_;
  const ir::Graph& graph_;
  const ir::Cfg& cfg_;
  Liveness result_;
  ir::Vector<uint32_t> next_use_;  // by Ref, at the point of the walk
  ir::Vector<Ref> live_;           // may also hold values that are dead by now
  std::array<uint32_t, 2> live_count_{};
};

}  // namespace

Liveness analyse_liveness(const Program& program) { return Analysis(program).run(); }

}  // namespace tj::jit
