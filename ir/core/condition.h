// A condition as the set of the outcomes of a comparison for which it holds, which makes implication a subset test.
#pragma once

#include <optional>

#include "ir/core/range.h"

namespace tj::ir {

struct Condition {
  Cond cond;
  Ref left;
  Ref right;
};

// Of an instruction with kCompares.
inline Condition condition_of(const Graph& graph, Ref ref) {
  return {graph[ref].cond, graph.operand(ref, 0), graph.operand(ref, 1)};
}

inline Condition negation(const Graph& graph, Condition test) {
  return {negate(test.cond, graph[test.left].type), test.left, test.right};
}

inline Condition mirror(Condition test) { return {mirror(test.cond), test.right, test.left}; }

// What is known to hold at the start of a block because a branch leads there.
std::optional<Condition> entry_condition(const Graph& graph, BlockId block);

// A set of outcomes. Those of bit tests and those of comparisons are never in one set.
using Outcomes = uint8_t;
inline constexpr Outcomes kAnyOutcome = 0xff;

constexpr bool tests_bits(Cond cond) { return cond == Cond::NoBits || cond == Cond::AnyBits; }
constexpr bool tests_equality(Cond cond) { return cond == Cond::Eq || cond == Cond::Ne; }

Outcomes outcomes_where(Cond cond);
Outcomes possible_outcomes(Cond cond, const Range& left, const Range& right);
Outcomes possible_outcomes(std::optional<double> left, std::optional<double> right);

// The condition's answer, if it is the same for all the possible outcomes.
std::optional<bool> answer(Cond cond, Outcomes possible);

}  // namespace tj::ir
