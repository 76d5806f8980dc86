// The folding rules, which the builder applies as it emits and the passes apply again as they learn more.
//
// A rule never adds an instruction: it names an existing value, or rewrites the instruction into a simpler one of the
// same type. So folding ends, and needs no place in a block. Floats are never reassociated.
#pragma once

#include <algorithm>

#include "ir/core/condition.h"

namespace tj::ir {

constexpr std::optional<int> exact_log2(int64_t value) {
  if (value <= 0 || !std::has_single_bit(static_cast<uint64_t>(value))) return std::nullopt;
  return std::countr_zero(static_cast<uint64_t>(value));
}

inline constexpr size_t kMaxDraftOperands = 8;

// An instruction other than a phi, outside the graph. Instr::operands gives only their number.
struct Draft {
  Draft(const Instr& model, std::span<const Ref> inputs) : instr(model) {
    require(inputs.size() <= kMaxDraftOperands, "too many operands");
    instr.operands.count = inputs.size();
    // A call of memmove() would cost more than the few that there are.
    for (size_t index = 0; index < kMaxDraftOperands && index < inputs.size(); ++index) refs[index] = inputs[index];
  }

  std::span<Ref> operands() { return {refs.data(), instr.operands.count}; }
  std::span<const Ref> operands() const { return {refs.data(), instr.operands.count}; }
  Condition condition() const { return {instr.cond, refs[0], refs[1]}; }
  void set_condition(Condition test) {
    instr.cond = test.cond;
    refs[0] = test.left;
    refs[1] = test.right;
  }

  Instr instr;
  std::array<Ref, kMaxDraftOperands> refs{};
};

class Folder {
 public:
  explicit Folder(Graph& graph) : graph_(graph) {}

  // Gives the value that the draft comes to, or no Ref if it has no result and does nothing. Otherwise the draft, now
  // in its simplest form, has to run. Terminators always have to, and so does a guard that cannot hold.
  std::optional<Ref> fold(Draft& draft);
  // Gives the condition's answer, or else leaves it in its simplest form, with any constant on the right.
  std::optional<bool> decide(Condition& test);
  // The same for a draft whose condition has an answer that the caller knows.
  std::optional<Ref> fold_decided(Draft& draft, bool holds);

  // The rules know of a value what set_range() was last told. That must hold wherever folding goes on.
  [[gnu::always_inline]] Range range(Ref ref) const {
    if (const std::optional<int64_t> constant = graph_.int_constant(ref)) return Range::exactly(*constant);
    return ref.id < ranges_.size() ? ranges_[ref.id] : Range{};
  }
  void set_range(Ref ref, const Range& range) {
    if (ref.id >= ranges_.size()) [[unlikely]] {
      make_room();
    }
    ranges_[ref.id] = range;
  }
  Range result_range(const Draft& draft) const {
    if (draft.instr.op == Op::Load) return range_of(draft.instr.width);
    return draft.instr.type != Type::Int || has(draft.instr.op, kCalls | kAside) ? Range{} : computed_range(draft);
  }
  // The constant that a value's range leaves, or else the value.
  [[gnu::always_inline]] Ref sharpen(Ref ref) {
    return ref.id < ranges_.size() && ranges_[ref.id].is_constant() ? graph_.integer(ranges_[ref.id].min) : ref;
  }

 private:
  // A value as `op(left, constant)`.
  struct WithConstant {
    Ref left;
    int64_t constant;
  };
  // A value that is one of two constants.
  struct Choice {
    Condition test;
    int64_t if_true;
    int64_t if_false;
  };

  void make_room();
  Range computed_range(const Draft& draft) const;
  [[gnu::always_inline]] std::optional<WithConstant> match(Ref ref, Op op) const {
    const std::optional<int64_t> constant =
        graph_[ref].op == op ? graph_.int_constant(graph_.operand(ref, 1)) : std::nullopt;
    return constant ? std::optional(WithConstant{graph_.operand(ref, 0), *constant}) : std::nullopt;
  }
  std::optional<Choice> match_choice(Ref ref) const;
  std::optional<Ref> become(Draft& draft, Op op, Ref left, Ref right);
  std::optional<Ref> become(Draft& draft, Op op, Ref left, int64_t right);

  std::optional<Ref> fold_integer(Draft& draft);
  std::optional<Ref> fold_checked(Draft& draft);
  std::optional<Ref> fold_same_operands(const Draft& draft);
  std::optional<Ref> fold_sum(Draft& draft, int64_t addend);
  std::optional<Ref> fold_product(Draft& draft, int64_t factor);
  std::optional<Ref> fold_bitwise(Draft& draft, int64_t mask);
  std::optional<Ref> fold_shift(Draft& draft, int64_t count);
  std::optional<Ref> fold_division(Draft& draft, int64_t divisor);
  std::optional<Ref> fold_float_binary(Draft& draft);
  std::optional<Ref> fold_unary(const Draft& draft);
  std::optional<Ref> fold_comparison(Draft& draft);
  // The sum, which is an address if the constant is one.
  Ref displaced(Ref constant, uint64_t distance);
  void fold_address(Draft& draft);
  bool look_through(Condition& test);

  Graph& graph_;
  Vector<Range> ranges_;
};

}  // namespace tj::ir
