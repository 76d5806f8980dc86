#include "ir/core/condition.h"

#include <algorithm>

namespace tj::ir {
namespace {

// Less and greater are with a sign, below and above without. Floats use only the two that agree.
constexpr Outcomes kEqual = 1 << 0;
constexpr Outcomes kLessBelow = 1 << 1;
constexpr Outcomes kLessAbove = 1 << 2;
constexpr Outcomes kGreaterBelow = 1 << 3;
constexpr Outcomes kGreaterAbove = 1 << 4;
constexpr Outcomes kUnordered = 1 << 5;
constexpr Outcomes kNoCommonBit = 1 << 6;
constexpr Outcomes kCommonBit = 1 << 7;

constexpr Outcomes kLess = kLessBelow | kLessAbove;
constexpr Outcomes kGreater = kGreaterBelow | kGreaterAbove;
constexpr Outcomes kBelow = kLessBelow | kGreaterBelow;
constexpr Outcomes kAbove = kLessAbove | kGreaterAbove;

bool may_be_less_with_one_sign(const Range& left, const Range& right) {
  return (left.max >= 0 && std::max<int64_t>(left.min, 0) < right.max) ||
         (right.min < 0 && left.min < std::min<int64_t>(right.max, -1));
}

bool may_be_equal(const Range& left, const Range& right) {
  return right.is_constant() ? right.is_within(left) : left.min <= right.max && right.min <= left.max;
}

}  // namespace

std::optional<Condition> entry_condition(const Graph& graph, BlockId block) {
  const Vector<BlockId>& predecessors = graph.block(block).predecessors;
  if (predecessors.size() != 1) return std::nullopt;
  const Block& from = graph.block(predecessors[0]);
  if (graph[from.instrs.back()].op != Op::Branch) return std::nullopt;
  const Condition test = condition_of(graph, from.instrs.back());
  return from.successors[0] == block ? test : negation(graph, test);
}

Outcomes outcomes_where(Cond cond) {
  switch (cond) {
    case Cond::Eq: return kEqual;
    case Cond::Ne: return kLess | kGreater | kUnordered;
    case Cond::Lt: return kLess;
    case Cond::Ge: return kGreater | kEqual;
    case Cond::Le: return kLess | kEqual;
    case Cond::Gt: return kGreater;
    case Cond::NotLt: return kGreater | kEqual | kUnordered;
    case Cond::NotGe: return kLess | kUnordered;
    case Cond::NotLe: return kGreater | kUnordered;
    case Cond::NotGt: return kLess | kEqual | kUnordered;
    case Cond::Below: return kBelow;
    case Cond::AboveEq: return kAbove | kEqual;
    case Cond::BelowEq: return kBelow | kEqual;
    case Cond::Above: return kAbove;
    case Cond::NoBits: return kNoCommonBit;
    case Cond::AnyBits: return kCommonBit;
  }
  return kAnyOutcome;
}

Outcomes possible_outcomes(Cond cond, const Range& left, const Range& right) {
  if (tests_bits(cond)) {
    if ((left.bits & right.bits) == 0) return kNoCommonBit;
    return left.is_constant() && right.is_constant() ? kCommonBit : kCommonBit | kNoCommonBit;
  }
  if (left == Range{} && right.min > 0 && right.max < INT64_MAX)
    return kEqual | kLessAbove | kLessBelow | kGreaterAbove;
  Outcomes possible = may_be_equal(left, right) ? kEqual : 0;
  if (left.min < 0 && right.max >= 0) possible |= kLessAbove;
  if (left.max >= 0 && right.min < 0) possible |= kGreaterBelow;
  if (may_be_less_with_one_sign(left, right)) possible |= kLessBelow;
  if (may_be_less_with_one_sign(right, left)) possible |= kGreaterAbove;
  return possible;
}

Outcomes possible_outcomes(std::optional<double> left, std::optional<double> right) {
  if (!left || !right) return kEqual | kLessBelow | kGreaterAbove | kUnordered;
  if (*left == *right) return kEqual;
  if (*left < *right) return kLessBelow;
  return *left > *right ? kGreaterAbove : kUnordered;
}

std::optional<bool> answer(Cond cond, Outcomes possible) {
  const Outcomes holding = possible & outcomes_where(cond);
  if (holding == 0) return false;
  if (holding == possible) return true;
  return std::nullopt;
}

}  // namespace tj::ir
