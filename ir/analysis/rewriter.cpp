#include "ir/analysis/rewriter.h"

#include <algorithm>
#include <utility>

namespace tj::ir {

Rewriter::Rewriter(Graph& graph, const Cfg& cfg)
    : graph_(graph),
      cfg_(cfg),
      folder_(graph),
      facts_(graph, cfg, folder_),
      replacements_(graph),
      values_(cfg, graph.instr_count()),
      visited_(graph.block_count()),
      snapshots_(graph.snapshot_count()),
      common_inputs_(graph.instr_count()) {}

bool Rewriter::run() {
  const Vector<BlockId> order = cfg_.dominator_order();
  classify_snapshots(order);
  for (const BlockId id : order) {
    const Vector<BlockId>& predecessors = graph_.block(id).predecessors;
    if (id == 0 ||
        std::any_of(predecessors.begin(), predecessors.end(), [&](BlockId from) { return leads_on(from); })) {
      visit_block(id);
    }
  }
  if (removed_edge_) remove_unreachable(graph_);
  return removed_edge_;
}

void Rewriter::classify_snapshots(std::span<const BlockId> order) {
  Vector<BlockId> first_users(snapshots_.size());
  for (const BlockId id : order) {
    for (const Ref ref : graph_.block(id).instrs) {
      const SnapshotId snapshot = graph_[ref].snapshot;
      if (snapshot == kNoSnapshot) continue;
      if (snapshots_[snapshot] == SnapshotState::Unused) {
        snapshots_[snapshot] = SnapshotState::InOneBlock;
        first_users[snapshot] = id;
      } else if (!cfg_.dominates(first_users[snapshot], id)) {
        snapshots_[snapshot] = SnapshotState::Scattered;
      } else if (first_users[snapshot] != id && snapshots_[snapshot] == SnapshotState::InOneBlock) {
        snapshots_[snapshot] = SnapshotState::Dominated;
      }
    }
  }
}

void Rewriter::visit_block(BlockId id) {
  block_ = id;
  facts_.enter(id);
  values_.enter(id);
  if (const std::optional<Condition> test = entry_condition(graph_, id)) assume(*test);
  begin_block(id);

  Block& block = graph_.block(id);
  if (cfg_.is_loop_header(id)) {
    bound_loop_phis(block.phis);
  } else {
    std::erase_if(block.phis, [this](Ref phi) { return replace_phi(phi); });
  }
  output_.clear();
  for (const Ref ref : block.instrs) {
    visit(ref);
    if (!output_.empty() && graph_[output_.back()].op == Op::Exit) break;
  }
  block.instrs.assign(output_.begin(), output_.end());
  finish_block(id);
  visited_[id] = 1;
  end_block(id);
}

// The phis may depend on each other, so all forget their first inputs' ranges before any gets its own.
void Rewriter::bound_loop_phis(std::span<const Ref> phis) {
  for (const Ref phi : phis) folder_.set_range(phi, {});
  for (const Ref phi : phis) {
    if (graph_[phi].type != Type::Int) continue;
    folder_.set_range(phi, loop_phi_range(phi, folder_.range(graph_.operand(phi, 0))));
  }
}

// The phi has the united ranges of what its edges bring.
bool Rewriter::replace_phi(Ref phi) {
  const Range range = folder_.range(phi);
  const Ref value = common_inputs_[phi.id] != phi ? common_inputs_[phi.id] : folder_.sharpen(phi);
  if (value == phi) return false;
  facts_.narrow_to(value, range);
  replacements_.set(phi, value);
  return true;
}

void Rewriter::visit(Ref ref) {
  if (graph_[ref].op == Op::Jump) return output_.push_back(ref);
  Draft draft(graph_[ref], graph_.operands(ref));
  for (Ref& operand : draft.operands()) operand = replacements_(operand);
  origin_ = draft.instr.origin;
  // Even if this user vanishes: the next need not dominate the rest.
  const SnapshotId snapshot = draft.instr.snapshot;
  if (snapshot != kNoSnapshot && snapshots_[snapshot] == SnapshotState::Dominated) update_snapshot(snapshot);

  std::optional<bool> holds;
  std::optional<Ref> value = has(draft.instr.op, kCompares) ? simplify(draft, holds) : folder_.fold(draft);
  if (!value) value = rewrite(draft, ref);
  if (!value && is_numbered(draft)) value = number(draft, ref);
  if (value) {
    replacements_.set(ref, *value);
    return;
  }
  if (draft.instr.op == Op::Guard && holds == false) {
    draft.instr.op = Op::Exit;
    draft.instr.operands.count = 0;
  }
  branch_answer_ = holds;
  keep(draft, ref);
  if (draft.instr.op == Op::Guard) assume(draft.condition());
}

std::optional<Ref> Rewriter::simplify(Draft& draft, std::optional<bool>& holds) {
  Condition test = draft.condition();
  holds = folder_.decide(test);
  if (!holds) holds = facts_.decide(test);
  draft.set_condition(test);
  if (holds) return folder_.fold_decided(draft, *holds);
  return draft.instr.type == Type::Void || has(draft.instr.op, kAside) ? std::nullopt : folder_.fold(draft);
}

uint64_t Rewriter::hash_of(const Draft& draft) {
  uint64_t hash = mix(draft.instr.imm, static_cast<uint64_t>(draft.instr.op));
  if (has(draft.instr.op, kCommutes)) return mix(hash, uint64_t{draft.refs[0].id} * draft.refs[1].id);
  for (const Ref operand : draft.operands()) hash = mix(hash, operand.id);
  return hash;
}

bool Rewriter::computes(Ref ref, const Draft& draft) const {
  const Instr& instr = graph_[ref];
  if (instr.op != draft.instr.op || instr.type != draft.instr.type || instr.imm != draft.instr.imm) return false;
  if (has(instr.op, kCompares) && instr.cond != draft.instr.cond) return false;
  const std::span<const Ref> operands = graph_.operands(ref);
  if (has(instr.op, kCommutes) && operands[0] == draft.refs[1] && operands[1] == draft.refs[0]) return true;
  return std::ranges::equal(operands, draft.operands());
}

// Gives an equal value that dominates, or else enters `self`. A checked op counts: the earlier one would have exited.
std::optional<Ref> Rewriter::number(const Draft& draft, Ref self) {
  const uint64_t hash = hash_of(draft);
  if (const Ref* equal = values_.find(hash, [&](Ref other) { return computes(other, draft); })) {
    facts_.narrow_to(*equal, folder_.result_range(draft));
    return *equal;
  }
  values_.insert(hash, self);
  return std::nullopt;
}

// Folding never adds operands, so they fit where the instruction's were.
void Rewriter::keep(const Draft& draft, Ref ref) {
  graph_[ref] = draft.instr;
  const std::span<Ref> operands = graph_.operands(ref);
  for (size_t index = 0; index < kMaxDraftOperands && index < operands.size(); ++index)
    operands[index] = draft.refs[index];
  if (draft.instr.type == Type::Int) folder_.set_range(ref, folder_.result_range(draft));
  if (draft.instr.snapshot != kNoSnapshot) update_snapshot(draft.instr.snapshot);
  output_.push_back(ref);
}

Ref Rewriter::emit(Op op, std::initializer_list<Ref> operands) {
  Draft draft({.op = op, .type = info(op).result, .block = block_, .origin = origin_}, operands);
  if (const std::optional<Ref> value = folder_.fold(draft)) return *value;
  const Ref ref = graph_.add_instr(draft.instr, draft.operands());
  if (const std::optional<Ref> value = number(draft, ref)) return *value;
  draft.instr.operands = graph_[ref].operands;
  keep(draft, ref);
  return ref;
}

void Rewriter::update_snapshot(SnapshotId id) {
  const SnapshotState state = std::exchange(snapshots_[id], SnapshotState::Done);
  if (state == SnapshotState::Done) return;
  // A new constant leaves the pool where it is: it has no operands.
  for (Ref& value : graph_.snapshot_values(id)) {
    value = replacements_(value);
    if (state != SnapshotState::Scattered) value = folder_.sharpen(value);
  }
}

void Rewriter::assume(Condition test) {
  facts_.relate(test);
  if (narrows(test)) facts_.narrow_operands(test);
}

void Rewriter::finish_block(BlockId id) {
  Block& block = graph_.block(id);
  const Ref last = block.instrs.back();
  std::optional<size_t> taken;
  if (graph_[last].op == Op::Exit && !block.successors.empty()) {
    block.successors.clear();
    block.cases.clear();
    removed_edge_ = true;
  } else if (graph_[last].op == Op::Branch && branch_answer_) {
    taken = *branch_answer_ ? 0 : 1;
  } else if (graph_[last].op == Op::Switch) {
    const std::optional<int64_t> index = graph_.int_constant(graph_.operand(last, 0));
    if (index && static_cast<uint64_t>(*index) < block.cases.size()) taken = block.cases[*index];
  }
  if (taken) {
    keep_one_successor(graph_, id, block.successors[*taken]);
    removed_edge_ = true;
  }
  for (const BlockId to : block.successors) feed_phis(id, to);
}

// Inputs are settled at the end of their edge, where its facts still hold.
void Rewriter::feed_phis(BlockId from, BlockId to) {
  if (graph_.block(to).phis.empty()) return;
  const size_t index = predecessor_index(graph_, from, to);
  for (const Ref phi : graph_.block(to).phis) {
    const Ref input = replacements_(graph_.operand(phi, index));
    const Ref sharpened = input == phi ? phi : folder_.sharpen(input);
    graph_.operands(phi)[index] = sharpened;
    if (cfg_.is_loop_header(to)) continue;
    Ref& common = common_inputs_[phi.id];
    folder_.set_range(phi, common ? unite(folder_.range(phi), folder_.range(input)) : folder_.range(input));
    common = !common || common == input ? input : phi;
  }
}

}  // namespace tj::ir
