// The rules for ops on two Ints. Constants are already on the right of those that commute.
#include "ir/core/fold.h"

namespace tj::ir {
namespace {

// Nothing for a division that would trap: a guard keeps it from running.
std::optional<int64_t> evaluate(Op op, int64_t left, int64_t right) {
  const auto bits = static_cast<uint64_t>(left);
  const bool traps = right == 0 || (left == INT64_MIN && right == -1);
  switch (op) {
    case Op::Add: return bits + right;
    case Op::Sub: return bits - right;
    case Op::Mul: return bits * right;
    case Op::MulHigh: return static_cast<int64_t>(static_cast<__int128>(left) * right >> 64);
    case Op::And: return left & right;
    case Op::Or: return left | right;
    case Op::Xor: return left ^ right;
    case Op::Shl: return bits << (right & 63);
    case Op::Sar: return left >> (right & 63);
    case Op::Shr: return bits >> (right & 63);
    case Op::Div: return traps ? std::nullopt : std::optional(left / right);
    case Op::Mod: return traps ? std::nullopt : std::optional(left % right);
    default: return std::nullopt;
  }
}

int64_t wrapping_sum(int64_t left, int64_t right) { return static_cast<uint64_t>(left) + right; }

}  // namespace

std::optional<Ref> Folder::fold_integer(Draft& draft) {
  const Op op = draft.instr.op;
  if (has(op, kMayExit)) return fold_checked(draft);
  const std::optional<int64_t> left = graph_.int_constant(draft.refs[0]);
  const std::optional<int64_t> right = graph_.int_constant(draft.refs[1]);
  if (left && right) {
    if (op == Op::Add && has(graph_[draft.refs[1]].op, kAddress)) return displaced(draft.refs[1], *left);
    if (op == Op::Add) return displaced(draft.refs[0], *right);
    const std::optional<int64_t> result = evaluate(op, *left, *right);
    return result ? std::optional(graph_.integer(*result)) : std::nullopt;
  }
  if (const Range result = result_range(draft); result.is_constant()) return graph_.integer(result.min);
  if (draft.refs[0] == draft.refs[1]) return fold_same_operands(draft);
  if (!right) return std::nullopt;
  switch (op) {
    case Op::Add: return fold_sum(draft, *right);
    case Op::Sub:
      // A negated address would no longer be known as one.
      if (has(graph_[draft.refs[1]].op, kAddress)) return std::nullopt;
      return become(draft, Op::Add, draft.refs[0], wrapping_sum(~*right, 1));
    case Op::Mul: return fold_product(draft, *right);
    case Op::And:
    case Op::Or:
    case Op::Xor: return fold_bitwise(draft, *right);
    case Op::Shl:
    case Op::Sar:
    case Op::Shr: return fold_shift(draft, *right);
    case Op::Div:
    case Op::Mod: return fold_division(draft, *right);
    default: return std::nullopt;
  }
}

// Constants that overflow stay as they are: that exit must still happen.
std::optional<Ref> Folder::fold_checked(Draft& draft) {
  const Op op = draft.instr.op;
  const Ref left = draft.refs[0];
  const Ref right = draft.refs[1];
  if (!may_overflow(op, range(left), range(right))) {
    return become(draft, op == Op::AddChecked ? Op::Add : op == Op::SubChecked ? Op::Sub : Op::Mul, left, right);
  }
  if (op == Op::MulChecked && graph_.int_constant(right) == 2) return become(draft, Op::AddChecked, left, left);
  return std::nullopt;
}

std::optional<Ref> Folder::fold_same_operands(const Draft& draft) {
  const Op op = draft.instr.op;
  if (op == Op::And || op == Op::Or) return draft.refs[0];
  if (op == Op::Sub || op == Op::Xor) return graph_.integer(0);
  return std::nullopt;
}

std::optional<Ref> Folder::fold_sum(Draft& draft, int64_t addend) {
  const Ref left = draft.refs[0];
  if (addend == 0) return left;
  if (graph_[left].op == Op::FrameAddress) return graph_.frame_address(wrapping_sum(graph_[left].imm, addend));
  if (const auto inner = match(left, Op::Add)) {
    const bool adds_address = has(graph_[draft.refs[1]].op, kAddress);
    const Ref sum =
        adds_address ? displaced(draft.refs[1], inner->constant) : displaced(graph_.operand(left, 1), addend);
    return become(draft, Op::Add, inner->left, sum);
  }
  return std::nullopt;
}

Ref Folder::displaced(Ref constant, uint64_t distance) {
  const Op op = graph_[constant].op;
  return graph_.address(op, static_cast<int64_t>(graph_[constant].imm + distance));
}

std::optional<Ref> Folder::fold_product(Draft& draft, int64_t factor) {
  if (factor == -1) return become(draft, Op::Sub, graph_.integer(0), draft.refs[0]);
  if (const std::optional<int> count = exact_log2(factor)) return become(draft, Op::Shl, draft.refs[0], *count);
  return std::nullopt;
}

std::optional<Ref> Folder::fold_bitwise(Draft& draft, int64_t mask) {
  const Op op = draft.instr.op;
  const Ref left = draft.refs[0];
  if (op == Op::And ? (range(left).bits & ~mask) == 0 : mask == 0) return left;
  if (op == Op::Or && mask == -1) return draft.refs[1];
  if (const auto inner = match(left, op)) {
    if (const auto both = evaluate(op, inner->constant, mask)) return become(draft, op, inner->left, *both);
  }
  // A string's tag is made this way, from whether it is interned.
  if (const auto inner = match(left, Op::Xor); inner && op == Op::And && (range(inner->left).bits & mask) == 0)
    return graph_.integer(inner->constant & mask);
  if (op == Op::Xor && mask == 1 && graph_[left].op == Op::Compare) {
    const Condition test = negation(graph_, condition_of(graph_, left));
    draft.instr.cond = test.cond;
    return become(draft, Op::Compare, test.left, test.right);
  }
  return std::nullopt;
}

std::optional<Ref> Folder::fold_shift(Draft& draft, int64_t count) {
  const Op op = draft.instr.op;
  const Ref left = draft.refs[0];
  if (count == 0) return left;
  if (count != (count & 63)) return become(draft, op, left, count & 63);
  if (const auto inner = match(left, op); inner && (inner->constant & 63) + count < 64) {
    return become(draft, op, inner->left, (inner->constant & 63) + count);
  }
  // A sign extension of what fits already.
  if (const auto inner = match(left, Op::Shl); inner && op == Op::Sar && inner->constant == count) {
    if (range(inner->left).is_within({INT64_MIN >> count, INT64_MAX >> count})) return inner->left;
  }
  return std::nullopt;
}

// Shifts and masks round down and division towards 0, so they agree only where the dividend is not negative.
std::optional<Ref> Folder::fold_division(Draft& draft, int64_t divisor) {
  const bool is_div = draft.instr.op == Op::Div;
  const Ref left = draft.refs[0];
  if (is_div && (divisor == 1 || divisor == -1)) return become(draft, Op::Mul, left, divisor);
  const Range dividend = range(left);
  if (dividend.min < 0) return std::nullopt;
  if (!is_div && dividend.max < divisor) return left;
  const std::optional<int> count = exact_log2(divisor);
  if (!count) return std::nullopt;
  return is_div ? become(draft, Op::Shr, left, *count) : become(draft, Op::And, left, divisor - 1);
}

}  // namespace tj::ir
