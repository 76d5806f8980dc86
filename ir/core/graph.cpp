#include "ir/core/graph.h"

#include <algorithm>

namespace tj::ir {

Graph::Graph() : instrs_(1), floating_table_(256) {
  instrs_.reserve(1024);
  pool_.reserve(2048);
  blocks_.reserve(64);
  add_block();
}

BlockId Graph::add_block(bool cold) {
  blocks_.emplace_back().cold = cold;
  return blocks_.size() - 1;
}

void Graph::add_edge(BlockId from, BlockId to) {
  blocks_[from].successors.push_back(to);
  blocks_[to].predecessors.push_back(from);
}

// `refs` may point into the pool, so the old one is kept until they have been copied.
RefList Graph::add_refs_to_larger_pool(std::span<const Ref> refs) {
  Vector<Ref> old_pool;
  old_pool.reserve(2 * pool_.capacity() + refs.size());
  old_pool.assign(pool_.begin(), pool_.end());
  old_pool.swap(pool_);
  return add_refs(refs);
}

SnapshotId Graph::add_snapshot(std::span<const Ref> values) { return add_snapshot(values, snapshots_.size(), {}); }

SnapshotId Graph::add_snapshot(std::span<const Ref> values, SnapshotId source, std::span<const RebuildStep> steps) {
  snapshots_.push_back(
      {add_refs(values), source, static_cast<uint32_t>(steps_.size()), static_cast<uint32_t>(steps.size())});
  steps_.insert(steps_.end(), steps.begin(), steps.end());
  return snapshots_.size() - 1;
}

Ref Graph::add_instr(Instr instr, std::span<const Ref> operands) {
  instr.operands = add_refs(operands);
  instrs_.push_back(instr);
  return {static_cast<uint32_t>(instrs_.size() - 1)};
}

void Graph::append(BlockId id, Ref ref) {
  Instr& instr = (*this)[ref];
  instr.block = id;
  Vector<Ref>& list = instr.op == Op::Phi ? blocks_[id].phis : blocks_[id].instrs;
  if (list.empty()) list.reserve(8);
  list.push_back(ref);
}

Ref& Graph::floating_slot(Op op, Type type, int64_t imm) {
  const auto family = [](Op any) { return is_constant(any) ? Op::Constant : any; };
  op = family(op);
  const size_t mask = floating_table_.size() - 1;
  const uint64_t hash = (static_cast<uint64_t>(imm) + static_cast<uint64_t>(op)) * 0x9e3779b97f4a7c15U;
  for (size_t index = hash >> 40;; ++index) {
    Ref& slot = floating_table_[index & mask];
    if (!slot) return slot;
    const Instr& instr = (*this)[slot];
    if (instr.imm == imm && family(instr.op) == op && instr.type == type) return slot;
  }
}

Ref Graph::address(Op op, int64_t value) {
  const Ref ref = integer(value);
  if (value != 0) (*this)[ref].op = std::max((*this)[ref].op, op);
  return ref;
}

Ref Graph::floating(Op op, Type type, int64_t imm) {
  Ref& slot = floating_slot(op, type, imm);
  if (slot) return slot;
  const Ref added = slot = add_instr({.op = op, .type = type, .imm = imm}, {});
  if (++floating_count_ * 2 > floating_table_.size()) {
    Vector<Ref> old_table(floating_table_.size() * 4);
    old_table.swap(floating_table_);
    for (const Ref ref : old_table) {
      if (ref) floating_slot((*this)[ref].op, (*this)[ref].type, (*this)[ref].imm) = ref;
    }
  }
  return added;
}

}  // namespace tj::ir
