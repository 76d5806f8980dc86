#include "ir/analysis/induction.h"

#include "ir/analysis/preheader.h"
#include "ir/core/reversed.h"

namespace tj::ir {
namespace {

// The instructions and tests that one estimate may look at. It also bounds the recursion.
constexpr int kBudget = 24;
constexpr size_t kMaxBackEdges = 16;

}  // namespace

Induction::Induction(const Graph& graph, const Cfg& cfg, const Folder& folder, const Replacements& replacements)
    : graph_(graph),
      cfg_(cfg),
      folder_(folder),
      replacements_(replacements),
      tests_(1),
      first_tests_(graph.instr_count()) {
  // Backwards, so that a value's list starts with the tests that most likely dominate.
  for (const BlockId id : reversed(cfg.order())) {
    if (cfg.innermost_loop(id) == kNoLoop) continue;
    for (const Ref ref : reversed(graph.block(id).instrs)) {
      if (graph[ref].op == Op::Guard) note(condition_of(graph, ref), id);
    }
    if (const std::optional<Condition> test = entry_condition(graph, id)) note(*test, id);
  }
}

void Induction::note(Condition test, BlockId block) {
  if (graph_[test.left].type != Type::Int || tests_bits(test.cond)) return;
  for (const Condition side : {test, mirror(test)}) {
    if (graph_.is_floating(side.left)) continue;
    tests_.push_back({side.cond, side.right, block, first_tests_[side.left.id]});
    first_tests_[side.left.id] = tests_.size() - 1;
  }
}

Range Induction::phi_range(Ref phi, const Range& initial) {
  if (graph_.operands(phi).size() > kMaxBackEdges + 1) return {};
  phi_ = phi;
  Range proven = after_iteration({}, initial);
  for (const Range& side :
       {Range::between(initial.min, INT64_MAX), Range::between(0, INT64_MAX), Range::between(INT64_MIN, initial.max)}) {
    if (proven.is_within(side) || !initial.is_within(side)) continue;
    const Range guess = intersect(proven, side);
    if (const Range next = after_iteration(guess, initial); next.is_within(guess)) proven = next;
  }
  return proven;
}

// Adds to `result` what the back edges bring.
Range Induction::after_iteration(const Range& guess, Range result) {
  guess_ = guess;
  const Vector<BlockId>& predecessors = graph_.block(graph_[phi_].block).predecessors;
  for (size_t index = 1; index < predecessors.size(); ++index) {
    latch_ = predecessors[index];
    budget_ = kBudget;
    result = unite(result, estimate(graph_.operand(phi_, index)));
  }
  return result;
}

Range Induction::estimate(Ref value) {
  const Loop& loop = cfg_.loops()[cfg_.innermost_loop(graph_[phi_].block)];
  if (is_defined_outside(graph_, cfg_, loop, value)) return folder_.range(replacements_(value));
  Range range = estimate_definition(value);
  for (uint32_t index = first_tests_[value.id]; index != 0 && --budget_ > 0; index = tests_[index].next) {
    const Test& test = tests_[index];
    if (!cfg_.dominates(test.block, latch_)) continue;
    const bool is_loaded = graph_[test.bound].op == Op::Load && cfg_.contains(loop, graph_[test.bound].block);
    range = narrow(range, test.cond,
                   is_loaded ? range_of(graph_[test.bound].width) : folder_.range(replacements_(test.bound)));
  }
  return range;
}

Range Induction::estimate_definition(Ref value) {
  const Instr& instr = graph_[value];
  if (value == phi_) return guess_;
  if (instr.op == Op::Phi && cfg_.is_loop_header(instr.block)) return folder_.range(value);
  if (instr.op == Op::Load) return range_of(instr.width);
  if (instr.type != Type::Int || has(instr.op, kCalls | kAside) || --budget_ < 0) return {};
  const std::span<const Ref> operands = graph_.operands(value);
  if (instr.op == Op::Phi) {
    Range range = estimate(operands[0]);
    for (size_t index = 1; index < operands.size() && range != Range{}; ++index) {
      range = unite(range, estimate(operands[index]));
    }
    return range;
  }
  std::array<Range, kMaxFixedOperands> ranges;
  for (size_t index = has(instr.op, kCompares) ? 2 : 0; index < operands.size(); ++index) {
    ranges[index] = estimate(operands[index]);
  }
  return range_of(instr, ranges);
}

}  // namespace tj::ir
