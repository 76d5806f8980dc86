#include "ir/analysis/facts.h"

namespace tj::ir {
namespace {

Condition in_id_order(Condition test) { return test.left <= test.right ? test : mirror(test); }

uint64_t hash_of(Condition ordered) { return mix(mix(0, ordered.left.id), ordered.right.id); }

}  // namespace

void Facts::enter(BlockId block) {
  block_ = block;
  relations_.enter(block);
  while (!narrowings_.empty() && !cfg_.dominates(narrowings_.back().block, block)) {
    folder_.set_range(narrowings_.back().value, narrowings_.back().before);
    narrowings_.pop_back();
  }
}

Outcomes Facts::recall(Condition ordered) const {
  const Relation* known = relations_.find(hash_of(ordered), [&](const Relation& relation) {
    return relation.left == ordered.left && relation.right == ordered.right &&
           relation.of_bits == tests_bits(ordered.cond);
  });
  return known != nullptr ? known->possible : kAnyOutcome;
}

void Facts::relate(Condition test) {
  test = in_id_order(test);
  const Outcomes possible = recall(test) & outcomes_where(test.cond);
  relations_.insert(hash_of(test), {test.left, test.right, tests_bits(test.cond), possible});
}

// Floats have no ranges, and equal ones are not even interchangeable: 0.0 == -0.0.
void Facts::narrow_operands(Condition test) {
  if (graph_[test.left].type != Type::Int) return;
  for (const Condition side : {test, mirror(test)}) {
    if (graph_.is_floating(side.left)) continue;
    narrow_to(side.left, narrow(folder_.range(side.left), side.cond, folder_.range(side.right)));
  }
}

void Facts::narrow_to(Ref value, const Range& range) {
  const Range before = folder_.range(value);
  if (graph_.is_floating(value) || before.is_within(range)) return;
  narrowings_.push_back({before, value, block_});
  folder_.set_range(value, intersect(before, range));
}

std::optional<bool> Facts::decide(Condition test) const {
  test = in_id_order(test);
  Outcomes possible = recall(test);
  if (possible == kAnyOutcome) return std::nullopt;
  // Together they show, for one, that i < n is also true without signs once i is not negative.
  if (graph_[test.left].type == Type::Int) {
    possible &= possible_outcomes(test.cond, folder_.range(test.left), folder_.range(test.right));
  }
  return answer(test.cond, possible);
}

}  // namespace tj::ir
