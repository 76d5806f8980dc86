// Appends instructions to a graph, folding each as it comes.
#pragma once

#include <initializer_list>
#include <utility>

#include "ir/core/fold.h"
#include "ir/core/graph.h"

namespace tj::ir {

// Is told of each instruction that writes memory or ends a block, before it is emitted.
class EffectWatcher {
 public:
  virtual ~EffectWatcher() = default;
  virtual void before_effect(const Instr& instr) = 0;
};

class Builder {
 public:
  explicit Builder(Graph& graph, EffectWatcher* watcher = nullptr) : graph_(graph), folder_(graph), watcher_(watcher) {}

  Graph& graph() { return graph_; }
  const Graph& graph() const { return graph_; }
  BlockId block() const { return block_; }
  // Goes on at the end of a block that has no terminator yet.
  void enter(BlockId block) { block_ = block; }
  uint32_t origin() const { return origin_; }
  void set_origin(uint32_t origin) { origin_ = origin; }

  Ref integer(int64_t value) { return graph_.integer(value); }
  // Null is the integer 0.
  Ref address(Lifetime lifetime, const void* target) {
    return graph_.address(address_op(lifetime), reinterpret_cast<int64_t>(target));
  }
  Ref real(double value) { return graph_.real(value); }

  // The general form. Gives the instruction, or the value that it folded to; no Ref if it has no result and folded
  // away. An Instr::type of Void is filled in where the op table or the width decides it.
  Ref emit(Instr instr, std::span<const Ref> operands);
  Ref emit(const Instr& instr, std::initializer_list<Ref> operands) {
    return emit(instr, std::span(operands.begin(), operands.size()));
  }

  Ref unary(Op op, Ref value) { return emit({.op = op}, {value}); }
  Ref binary(Op op, Ref left, Ref right) { return emit({.op = op}, {left, right}); }
  Ref binary(Op op, Ref left, int64_t right) { return binary(op, left, integer(right)); }
  Ref checked(Op op, Ref left, Ref right, SnapshotId exit) { return emit({.op = op, .snapshot = exit}, {left, right}); }
  Ref compare(Condition test) { return emit({.op = Op::Compare, .cond = test.cond}, {test.left, test.right}); }
  Ref select(Condition test, Ref if_true, Ref if_false) {
    return emit({.op = Op::Select, .cond = test.cond}, {test.left, test.right, if_true, if_false});
  }
  Ref load(Width width, Ref base, int32_t offset, AliasSet alias) {
    return emit({.op = Op::Load, .width = width, .imm = offset, .alias = alias}, {base});
  }
  void store(Width width, Ref base, int32_t offset, Ref value, AliasSet alias) {
    emit({.op = Op::Store, .width = width, .imm = offset, .alias = alias}, {base, value});
  }
  // A guard that can never hold stays a guard, so that the block stays open.
  void guard(Condition test, SnapshotId exit) {
    emit({.op = Op::Guard, .cond = test.cond, .snapshot = exit}, {test.left, test.right});
  }

  Condition negate(Condition test) const { return negation(graph_, test); }
  // The condition's answer, if folding knows it.
  std::optional<bool> decide(Condition test);
  // What folding knows of an Int, wherever it is used.
  Range range(Ref value) const { return folder_.range(value); }

  // Terminators. A new block is cold if the current one is.
  BlockId add_block() { return graph_.add_block(graph_.block(block_).cold); }
  void jump(BlockId target);
  // Always makes two new blocks: where the condition holds, and where it does not.
  std::pair<BlockId, BlockId> branch(Condition test);
  // Makes `successors` new blocks with consecutive ids, and gives the first.
  BlockId switch_on(Ref index, std::span<const uint32_t> cases, uint32_t successors);

  // A phi in the current block, with an input for each of its predecessors; that input, if they are all the same.
  Ref phi(std::span<const Ref> inputs);
  // A phi in a loop header whose back edges are still to come. complete_phi() gives it all its inputs.
  Ref open_phi(Type type);
  void complete_phi(Ref phi, std::span<const Ref> inputs);

 private:
  Ref place(Instr instr, std::span<const Ref> operands);
  BlockId add_successors(uint32_t count);

  Graph& graph_;
  Folder folder_;
  EffectWatcher* watcher_;
  BlockId block_ = 0;
  uint32_t origin_ = 0;
};

}  // namespace tj::ir
