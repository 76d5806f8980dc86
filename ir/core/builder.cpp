#include "ir/core/builder.h"

#include <algorithm>

namespace tj::ir {

Ref Builder::emit(Instr instr, std::span<const Ref> operands) {
  if (instr.op == Op::Load) instr.type = type_of(instr.width);
  if (info(instr.op).result != Type::Any) instr.type = info(instr.op).result;
  if (counts_references(instr.op)) instr.alias |= kRefcounts;
  if (instr.op == Op::Phi) return place(instr, operands);
  if (watcher_ != nullptr && has(instr.op, kWrites | kTerminator)) watcher_->before_effect(instr);

  Draft draft(instr, operands);
  if (const std::optional<Ref> value = folder_.fold(draft)) return *value;
  const Ref ref = place(draft.instr, draft.operands());
  if (instr.type == Type::Int) folder_.set_range(ref, folder_.result_range(draft));
  return ref;
}

Ref Builder::place(Instr instr, std::span<const Ref> operands) {
  if (instr.origin == 0) instr.origin = origin_;
  const Ref ref = graph_.add_instr(instr, operands);
  graph_.append(block_, ref);
  return ref;
}

std::optional<bool> Builder::decide(Condition test) { return folder_.decide(test); }

void Builder::jump(BlockId target) {
  place({.op = Op::Jump}, {});
  graph_.add_edge(block_, target);
}

std::pair<BlockId, BlockId> Builder::branch(Condition test) {
  emit({.op = Op::Branch, .cond = test.cond}, {test.left, test.right});
  const BlockId first = add_successors(2);
  return {first, first + 1};
}

BlockId Builder::switch_on(Ref index, std::span<const uint32_t> cases, uint32_t successors) {
  emit({.op = Op::Switch}, {index});
  graph_.block(block_).cases.assign(cases.begin(), cases.end());
  return add_successors(successors);
}

BlockId Builder::add_successors(uint32_t count) {
  const BlockId first = graph_.block_count();
  graph_.block(block_).successors.reserve(count);
  for (uint32_t index = 0; index < count; ++index) graph_.add_edge(block_, add_block());
  return first;
}

Ref Builder::phi(std::span<const Ref> inputs) {
  require(!inputs.empty(), "a phi without inputs");
  const Ref first = inputs[0];
  if (std::all_of(inputs.begin(), inputs.end(), [&](Ref input) { return input == first; })) return first;
  Range range = folder_.range(first);
  for (const Ref input : inputs) range = unite(range, folder_.range(input));
  const Ref ref = place({.op = Op::Phi, .type = graph_[first].type}, inputs);
  folder_.set_range(ref, range);
  return ref;
}

Ref Builder::open_phi(Type type) { return place({.op = Op::Phi, .type = type}, {}); }

void Builder::complete_phi(Ref phi, std::span<const Ref> inputs) { graph_[phi].operands = graph_.add_refs(inputs); }

}  // namespace tj::ir
