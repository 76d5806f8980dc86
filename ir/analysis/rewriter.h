// The forward walk that cse, ranges and divide share.
//
// It visits blocks in dominator order, so all of a block's forward edges have been seen when it is reached. Each
// instruction gets its operands' replacements, is folded with what the dominating tests have shown, and gives way to
// an equal one that dominates it. A branch with a known answer becomes a jump and a guard that cannot hold an exit;
// what they cut off is not visited, and adds nothing to phis.
#pragma once

#include "ir/analysis/edit.h"
#include "ir/analysis/facts.h"

namespace tj::ir {

class Rewriter {
 public:
  Rewriter(Graph& graph, const Cfg& cfg);
  virtual ~Rewriter() = default;

  // Answers whether it removed an edge, which ends the Cfg's validity. Runs once.
  bool run();

 protected:
  virtual void begin_block(BlockId /*id*/) {}
  virtual void end_block(BlockId /*id*/) {}
  // Sees each folded instruction of the graph's own, and may give what replaces it, as Folder::fold() does.
  virtual std::optional<Ref> rewrite(const Draft& /*draft*/, Ref /*self*/) { return std::nullopt; }
  // Whether a condition that holds should narrow its operands' ranges.
  virtual bool narrows(Condition test) const = 0;
  // The range of a loop's phi, given that of its first input. The loop has not been visited yet.
  virtual Range loop_phi_range(Ref /*phi*/, const Range& /*initial*/) { return {}; }

  // Adds a pure instruction before the current one.
  Ref emit(Op op, std::initializer_list<Ref> operands);
  Ref emit(Op op, Ref left, int64_t right) { return emit(op, {left, graph_.integer(right)}); }

  // Whether the walk has been through this predecessor, and it still leads on.
  bool leads_on(BlockId from) const { return visited_[from] != 0 && !graph_.block(from).successors.empty(); }

  static uint64_t hash_of(const Draft& draft);
  bool computes(Ref ref, const Draft& draft) const;

  Graph& graph_;
  const Cfg& cfg_;
  Folder folder_;
  Facts facts_;
  Replacements replacements_;

 private:
  // A snapshot may take on the constants known at its first user only if that dominates its other users.
  enum class SnapshotState : uint8_t { Unused, InOneBlock, Dominated, Scattered, Done };

  void classify_snapshots(std::span<const BlockId> order);
  void visit_block(BlockId id);
  void bound_loop_phis(std::span<const Ref> phis);
  bool replace_phi(Ref phi);
  void visit(Ref ref);
  std::optional<Ref> simplify(Draft& draft, std::optional<bool>& holds);
  static bool is_numbered(const Draft& draft) {
    return draft.instr.type != Type::Void && !has(draft.instr.op, kReads | kWrites);
  }
  std::optional<Ref> number(const Draft& draft, Ref self);
  void keep(const Draft& draft, Ref ref);
  void update_snapshot(SnapshotId id);
  void assume(Condition test);
  void finish_block(BlockId id);
  void feed_phis(BlockId from, BlockId to);

  ScopedTable<Ref> values_;
  Vector<uint8_t> visited_;
  Vector<SnapshotState> snapshots_;
  Vector<Ref> common_inputs_;  // by phi: what all edges so far have brought, or the phi itself if they differ
  Vector<Ref> output_;
  BlockId block_ = 0;
  uint32_t origin_ = 0;
  std::optional<bool> branch_answer_;
  bool removed_edge_ = false;
};

}  // namespace tj::ir
