// Bounds checks of a counted loop, made once before it.
//
// An innermost loop without calls that counts by one to an invariant limit visits every value in between. A guard that
// the counter, plus or minus invariants, is below an invariant size then becomes a test of each end at the Checkpoint.
// The loop has to run the guard in every iteration and have no other way out, so that the tests fail only where it
// would have exited anyway.
//
// A short loop that an array's size bounds also ends soon, as a built-in over that array would. Its poll for interrupts
// moves to where it ends.
#include <algorithm>

#include "ir/analysis/cfg.h"
#include "ir/analysis/preheader.h"
#include "ir/core/condition.h"
#include "ir/passes/passes.h"

namespace tj::ir {
namespace {

constexpr int kMaxIndexTerms = 4;
constexpr size_t kMaxUnpolledInstrs = 64;

std::optional<Op> checked_form(Op op) {
  if (op == Op::Add || op == Op::AddChecked) return Op::AddChecked;
  if (op == Op::Sub || op == Op::SubChecked) return Op::SubChecked;
  return std::nullopt;
}

class CountedLoop {
 public:
  CountedLoop(Graph& graph, const Cfg& cfg, const Loop& loop) : graph_(graph), cfg_(cfg), loop_(loop) {}

  bool check_ahead() {
    if (!checkpoint_of(graph_, preheader_of(graph_, loop_)) || !find_way_out() || !find_counter()) return false;
    bool is_bounded_by_array = false;
    size_t instrs = 0;
    for (const BlockId id : cfg_.blocks(loop_)) {
      instrs += graph_.block(id).instrs.size();
      if (!cfg_.dominates(id, test_block_)) continue;
      std::erase_if(graph_.block(id).instrs, [&](Ref ref) {
        const std::optional<Condition> test = bounds_check(ref);
        if (!test) return false;
        check_ends(test->left, test->right);
        is_bounded_by_array |= graph_[test->right].op == Op::Load && graph_[test->right].width == Width::U32;
        return true;
      });
    }
    if (is_bounded_by_array && instrs <= kMaxUnpolledInstrs) move_poll_out();
    return static_cast<bool>(end_);
  }

 private:
  bool is_invariant(Ref ref) const { return is_defined_outside(graph_, cfg_, loop_, ref); }

  // The test just before the back edge. Any other edge out has to lead to an exit, which makes it a guard in effect.
  bool find_way_out() {
    const Vector<BlockId>& entries = graph_.block(loop_.header).predecessors;
    if (entries.size() != 2) return false;
    const std::optional<Condition> goes_on = entry_condition(graph_, entries[1]);
    if (!goes_on) return false;
    goes_on_ = *goes_on;
    test_block_ = graph_.block(entries[1]).predecessors[0];
    const auto is_call = [this](Ref ref) { return has(graph_[ref].op, kCalls) || graph_[ref].op == Op::ReleaseNow; };
    for (const BlockId id : cfg_.blocks(loop_)) {
      if (id != loop_.header && cfg_.is_loop_header(id)) return false;
      if (std::ranges::any_of(graph_.block(id).instrs, is_call)) return false;
      for (const BlockId next : graph_.block(id).successors) {
        if (cfg_.contains(loop_, next)) continue;
        if (id == test_block_) {
          after_ = next;
        } else if (graph_[graph_.block(next).instrs.back()].op != Op::Exit) {
          return false;
        }
      }
    }
    return after_ != kNoBlock;
  }

  bool find_counter() {
    if (is_invariant(goes_on_.left)) goes_on_ = mirror(goes_on_);
    const Ref next = goes_on_.left;
    const std::optional<Op> op = checked_form(graph_[next].op);
    if (!op || !is_invariant(goes_on_.right)) return false;
    counter_ = graph_.operand(next, 0);
    if (graph_[counter_].op != Op::Phi || graph_[counter_].block != loop_.header) return false;
    if (graph_.operand(counter_, 1) != next) return false;
    const int64_t amount = graph_.int_constant(graph_.operand(next, 1)).value_or(0);
    if (amount != 1 && amount != -1) return false;
    step_ = op == Op::AddChecked ? amount : -amount;
    const Cond upwards = step_ > 0 ? goes_on_.cond : mirror(goes_on_.cond);
    return upwards == Cond::Lt || upwards == Cond::Le;
  }

  // Which operand of a sum or difference varies, if the other is an invariant offset.
  std::optional<size_t> varying_term(Ref ref) const {
    const std::optional<Op> op = checked_form(graph_[ref].op);
    if (op && is_invariant(graph_.operand(ref, 1))) return 0;
    if (op == Op::AddChecked && is_invariant(graph_.operand(ref, 0))) return 1;
    return std::nullopt;
  }

  // As `index below size`.
  std::optional<Condition> bounds_check(Ref ref) const {
    if (graph_[ref].op != Op::Guard) return std::nullopt;
    Condition test = condition_of(graph_, ref);
    if (test.cond == Cond::Above) test = mirror(test);
    if (test.cond != Cond::Below || !is_invariant(test.right)) return std::nullopt;
    Ref part = test.left;
    for (int terms = 1; part != counter_; ++terms) {
      const std::optional<size_t> term = varying_term(part);
      if (!term || terms == kMaxIndexTerms) return std::nullopt;
      part = graph_.operand(part, *term);
    }
    return test;
  }

  void check_ends(Ref index, Ref size) {
    const Ref first = graph_.operand(counter_, 0);
    if (!end_) {
      // Most loops have just tested this, and cse then drops it.
      guard({goes_on_.cond, first, goes_on_.right});
      const bool reaches_limit = goes_on_.cond == Cond::Le || goes_on_.cond == Cond::Ge;
      end_ = reaches_limit ? checked(Op::AddChecked, goes_on_.right, graph_.integer(step_)) : goes_on_.right;
    }
    const Ref first_index = index_at(index, first);
    const Ref end_index = index_at(index, end_);
    if (step_ > 0) {
      guard({Cond::Ge, first_index, graph_.integer(0)});
      guard({Cond::Le, end_index, size});
    } else {
      guard({Cond::Lt, first_index, size});
      guard({Cond::Ge, end_index, graph_.integer(-1)});
    }
    // A sum that overflows at neither end does not overflow between them.
    for (Ref part = index; part != counter_; part = graph_.operand(part, varying_term(part).value_or(0))) {
      graph_[part].op = checked_form(graph_[part].op) == Op::AddChecked ? Op::Add : Op::Sub;
      graph_[part].snapshot = kNoSnapshot;
    }
  }

  Ref index_at(Ref index, Ref count) {
    if (index == counter_) return count;
    const size_t term = varying_term(index).value_or(0);
    const Op op = checked_form(graph_[index].op).value_or(Op::AddChecked);
    return checked(op, index_at(graph_.operand(index, term), count), graph_.operand(index, 1 - term));
  }

  Ref checked(Op op, Ref left, Ref right) { return emit({.op = op, .type = Type::Int}, left, right); }
  void guard(Condition test) { emit({.op = Op::Guard, .cond = test.cond}, test.left, test.right); }

  Ref emit(Instr instr, Ref left, Ref right) {
    const Ref ref = graph_.add_instr(instr, std::array{left, right});
    place_before_loop(graph_, loop_, ref);
    return ref;
  }

  // It is not dropped, since a loop around this one may count on it. Its snapshot holds as long as nothing is written.
  void move_poll_out() {
    Vector<Ref>& instrs = graph_.block(test_block_).instrs;
    for (auto poll = instrs.end() - 1; poll != instrs.begin() && !has(graph_[*poll].op, kWrites); --poll) {
      const Ref flag = poll[-1];
      if (graph_[*poll].op != Op::Guard || graph_.operand(*poll, 0) != flag) continue;
      if (graph_[flag].op != Op::Load || graph_[flag].alias != kVolatile) continue;
      graph_[flag].block = graph_[*poll].block = after_;
      Vector<Ref>& after = graph_.block(after_).instrs;
      after.insert(after.begin(), poll - 1, poll + 1);
      instrs.erase(poll - 1, poll + 1);
      return;
    }
  }

  Graph& graph_;
  const Cfg& cfg_;
  const Loop& loop_;
  BlockId test_block_ = kNoBlock;
  BlockId after_ = kNoBlock;
  Condition goes_on_{};  // of the counter's next value and the limit
  Ref counter_;
  int64_t step_ = 0;
  Ref end_;  // the first value that the counter does not take, once a check has moved
};

}  // namespace

bool check_bounds_ahead(Graph& graph) {
  const Cfg cfg(graph);
  bool moved = false;
  for (const Loop& loop : cfg.loops()) moved |= CountedLoop(graph, cfg, loop).check_ahead();
  return moved;
}

}  // namespace tj::ir
