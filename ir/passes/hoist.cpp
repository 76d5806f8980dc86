// Loop-invariant code motion, inner loops first. Instructions move from the hot blocks that every iteration passes
// through to the end of the block before the loop.
//
// One that exits takes the snapshot of the Checkpoint there, and stays if there is none. It then fails before the loop
// and not in it, maybe where it would never have run; the interpreter does the right thing in either case.
//
// Invariant: what may trap never passes a test that could be what makes it safe. The first test that stays in the
// loop, in any block, ends the motion of all that may trap (but for loads from the frame) unless it is of Floats or
// of a value that is *local to the iteration*: a counter, a value loaded from an address that stays in the loop, or
// arithmetic on those. The lowering protects an access only by tests of its index, of the tag that goes with its
// pointer, and of what was loaded on the way to it, so a test of a local value protects only addresses that stay too.
// All other values may be the tag or the bound of an invariant address: a phi, a reload, a call's result.
#include <algorithm>

#include "ir/analysis/cfg.h"
#include "ir/analysis/preheader.h"
#include "ir/core/condition.h"
#include "ir/core/reversed.h"
#include "ir/passes/passes.h"

namespace tj::ir {
namespace {

class Hoister {
 public:
  explicit Hoister(Graph& graph) : graph_(graph), cfg_(graph), marks_(graph.instr_count()) {}

  bool run() {
    const Vector<AliasSet> writes = cfg_.loop_writes(graph_);
    bool moved = false;
    for (size_t index = writes.size(); index-- > 0;) moved |= hoist_from(index, writes[index]);
    return moved;
  }

 private:
  struct Marks {
    bool moves = false;
    bool needed = false;  // by an exit or call that moves
    bool local = false;
    bool bounded = false;          // a test that stays has compared it for order
    bool holds_invariant = false;  // as an address: the loop has stored an invariant through it
  };

  bool hoist_from(uint32_t index, AliasSet writes) {
    loop_ = cfg_.loops()[index];
    writes_ = writes;
    checkpoint_ = checkpoint_of(graph_, preheader_of(graph_, loop_));
    passed_protector_ = false;
    has_hot_call_ = false;
    moving_.clear();

    const BlockId bottom = last_block_of_every_iteration();
    for (const BlockId id : cfg_.blocks(loop_)) {
      scan(id, cfg_.innermost_loop(id) == index && !graph_.block(id).cold && cfg_.dominates(id, bottom));
    }
    if (has_hot_call_) keep_what_only_costs_a_spill();
    if (!moving_.empty()) move();
    return !moving_.empty();
  }

  BlockId last_block_of_every_iteration() const {
    const std::span<const BlockId> latches = std::span(graph_.block(loop_.header).predecessors).subspan(1);
    BlockId common = latches[0];
    for (const BlockId latch : latches) {
      while (!cfg_.dominates(common, latch)) common = cfg_.immediate_dominator(common);
    }
    return common;
  }

  bool is_invariant(Ref ref) const { return is_defined_outside(graph_, cfg_, loop_, ref) || marks_[ref.id].moves; }
  bool is_local(Ref ref) const { return !is_invariant(ref) && marks_[ref.id].local; }

  void scan(BlockId id, bool always_runs) {
    const Block& block = graph_.block(id);
    for (const Ref phi : block.phis) marks_[phi.id] = {.local = is_counter(phi)};
    for (const Ref ref : block.instrs) {
      if (always_runs && (can_move(ref) || only_first_iteration_can_fail(ref))) {
        marks_[ref.id] = {.moves = true};
        moving_.push_back(ref);
        continue;
      }
      const Op op = graph_[ref].op;
      has_hot_call_ |= has(op, kCalls) && !block.cold;
      if (passed_protector_) continue;
      marks_[ref.id] = {.local = computes_local(ref)};
      if (op == Op::Guard || op == Op::Branch) passed_protector_ = may_protect(condition_of(graph_, ref));
      if (op == Op::Store && is_invariant(graph_.operand(ref, 1)) && !graph_.is_floating(graph_.operand(ref, 1))) {
        marks_[graph_.operand(ref, 0).id].holds_invariant = true;
      }
      if (op == Op::Switch) passed_protector_ = !is_local(graph_.operand(ref, 0));
    }
  }

  bool can_move(Ref ref) const {
    const Instr& instr = graph_[ref];
    if (has(instr.op, kWrites) || (instr.type == Type::Void && instr.op != Op::Guard)) return false;
    if (has(instr.op, kMayExit) && !checkpoint_) return false;
    if (has(instr.op, kReads) && (instr.alias == kVolatile || (instr.alias & writes_) != 0)) return false;
    const std::span<const Ref> operands = graph_.operands(ref);
    const bool reads_frame = instr.op == Op::Load && graph_[operands[0]].op == Op::FrameAddress;
    if (has(instr.op, kMayTrap) && passed_protector_ && !reads_frame) return false;
    return std::ranges::all_of(operands, [this](Ref operand) { return is_invariant(operand); });
  }

  // A guard that one of the loop's phis is the constant that all back edges bring, as with the tag of a variable that
  // keeps its type. It moves as a guard on the first input, and cse then finds the phi trivial.
  bool only_first_iteration_can_fail(Ref ref) const {
    if (graph_[ref].op != Op::Guard || graph_[ref].cond != Cond::Eq || !checkpoint_) return false;
    const Condition test = condition_of(graph_, ref);
    if (!is_header_phi(test.left) || !graph_.int_constant(test.right)) return false;
    return std::ranges::all_of(graph_.operands(test.left).subspan(1),
                               [&](Ref input) { return input == test.right || input == test.left; });
  }

  bool is_header_phi(Ref ref) const { return graph_[ref].op == Op::Phi && graph_[ref].block == loop_.header; }

  bool is_counter(Ref phi) const {
    return is_header_phi(phi) && std::ranges::all_of(graph_.operands(phi).subspan(1), [&](Ref input) {
             return is_sum_or_difference(graph_[input].op) && graph_.operand(input, 0) == phi;
           });
  }

  static bool is_sum_or_difference(Op op) {
    return op == Op::Add || op == Op::AddChecked || op == Op::Sub || op == Op::SubChecked;
  }

  bool computes_local(Ref ref) const {
    const Instr& instr = graph_[ref];
    if (instr.type == Type::Float) return true;
    if (instr.type == Type::Void || has(instr.op, kCalls | kAside)) return false;
    if (instr.op == Op::Load) {
      // cse may have forwarded a stored pointer and not its tag.
      const Ref base = graph_.operand(ref, 0);
      return !is_invariant(base) && !marks_[base.id].holds_invariant;
    }
    if (instr.op == Op::Select || instr.op == Op::FloatToBits) return false;
    // Bit operations could join a local test with an invariant one.
    const bool admits_invariants = is_sum_or_difference(instr.op) || instr.op == Op::Mul || instr.op == Op::MulChecked;
    bool has_local = false;
    for (const Ref operand : graph_.operands(ref)) {
      has_local |= is_local(operand);
      if (!is_local(operand) && !graph_.is_floating(operand) && !(admits_invariants && is_invariant(operand))) {
        return false;
      }
    }
    return has_local;
  }

  bool may_protect(Condition test) {
    if (graph_[test.left].type == Type::Float) return false;
    if (!is_local(test.left) && !is_local(test.right)) return true;
    if (!tests_equality(test.cond) && !tests_bits(test.cond)) {
      for (const Ref operand : {test.left, test.right}) marks_[operand.id].bounded = true;
      return false;
    }
    // Behind this test cse may have put a constant for a local pointer, or for an index that was checked before.
    if (!graph_.int_constant(test.right)) return false;
    return marks_[test.left.id].bounded || (tests_equality(test.cond) && has(graph_[test.right].op, kAddress));
  }

  // A call clobbers the registers, so a value from outside would be reloaded anyway.
  void keep_what_only_costs_a_spill() {
    for (const Ref ref : reversed(moving_)) {
      if (!marks_[ref.id].needed && !has(graph_[ref].op, kMayExit | kCalls | kAside)) {
        marks_[ref.id].moves = false;
        continue;
      }
      for (const Ref operand : graph_.operands(ref)) marks_[operand.id].needed = true;
    }
    std::erase_if(moving_, [this](Ref ref) { return !marks_[ref.id].moves; });
  }

  void move() {
    for (const BlockId id : cfg_.blocks(loop_))
      std::erase_if(graph_.block(id).instrs, [this](Ref ref) { return marks_[ref.id].moves; });
    for (const Ref ref : moving_) {
      marks_[ref.id] = {};
      place_before_loop(graph_, loop_, ref);
      if (!has(graph_[ref].op, kMayExit)) continue;
      if (Ref& tested = graph_.operands(ref)[0]; is_header_phi(tested)) tested = graph_.operand(tested, 0);
    }
  }

  Graph& graph_;
  const Cfg cfg_;
  Vector<Marks> marks_;

  // Of the loop at hand.
  Loop loop_{};
  AliasSet writes_ = kNoMemory;
  Ref checkpoint_;
  bool passed_protector_ = false;
  bool has_hot_call_ = false;
  Vector<Ref> moving_;
};

}  // namespace

bool hoist(Graph& graph) { return Hoister(graph).run(); }

}  // namespace tj::ir
