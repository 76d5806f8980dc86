// The rules for conditions, and for the ops that test one.
#include "ir/core/fold.h"

namespace tj::ir {
namespace {

bool holds_for(Cond cond, int64_t left, int64_t right) {
  return answer(cond, possible_outcomes(cond, Range::exactly(left), Range::exactly(right))) == true;
}

}  // namespace

std::optional<bool> Folder::decide(Condition& test) {
  do {
    test.left = sharpen(test.left);
    test.right = sharpen(test.right);
    if (is_constant(graph_[test.left].op) && !is_constant(graph_[test.right].op)) test = mirror(test);
    if (graph_[test.left].op == Op::IntToFloat && tests_equality(test.cond) && graph_.float_constant(test.right) == 0.0)
      test = {test.cond, graph_.operand(test.left, 0), graph_.integer(0)};
    if (graph_[test.left].type == Type::Float) {
      return answer(test.cond, possible_outcomes(graph_.float_constant(test.left), graph_.float_constant(test.right)));
    }
    if (test.left == test.right && !tests_bits(test.cond)) return holds_for(test.cond, 0, 0);
    if (const auto known = answer(test.cond, possible_outcomes(test.cond, range(test.left), range(test.right)))) {
      return known;
    }
  } while (look_through(test));
  return std::nullopt;
}

// A PHP bool's tag is add(cmp, 2).
std::optional<Folder::Choice> Folder::match_choice(Ref ref) const {
  if (graph_[ref].op == Op::Select) {
    const std::optional<int64_t> if_true = graph_.int_constant(graph_.operand(ref, 2));
    const std::optional<int64_t> if_false = graph_.int_constant(graph_.operand(ref, 3));
    if (if_true && if_false) return Choice{condition_of(graph_, ref), *if_true, *if_false};
  }
  const auto [truth, addend] = match(ref, Op::Add).value_or(WithConstant{ref, 0});
  if (graph_[truth].op != Op::Compare || addend == INT64_MAX) return std::nullopt;
  return Choice{condition_of(graph_, truth), addend + 1, addend};
}

// Turns a test of a value against a constant into a test of what the value was made from.
bool Folder::look_through(Condition& test) {
  // Most tests are of what has just been loaded.
  if (has(graph_[test.left].op, kReads | kVariadic)) return false;
  const std::optional<int64_t> constant = graph_.int_constant(test.right);
  if (!constant) return false;
  if (const std::optional<Choice> choice = match_choice(test.left)) {
    const bool if_true = holds_for(test.cond, choice->if_true, *constant);
    if (if_true == holds_for(test.cond, choice->if_false, *constant)) {
      test = {if_true ? Cond::Eq : Cond::Ne, test.right, test.right};
    } else {
      test = if_true ? choice->test : negation(graph_, choice->test);
    }
    return true;
  }
  // Order does not survive a sum that wraps, but equality does.
  if (!tests_equality(test.cond)) return false;
  const Cond bit_test = test.cond == Cond::Eq ? Cond::NoBits : Cond::AnyBits;
  if (const auto sum = match(test.left, Op::Add)) {
    test = {test.cond, sum->left, displaced(test.right, -static_cast<uint64_t>(sum->constant))};
  } else if (const auto difference = match(test.left, Op::Sub)) {
    test = {test.cond, difference->left, displaced(graph_.operand(test.left, 1), *constant)};
  } else if (const auto flipped = match(test.left, Op::Xor)) {
    test = {test.cond, flipped->left, graph_.integer(*constant ^ flipped->constant)};
  } else if (graph_[test.left].op == Op::And && *constant == 0) {
    test = {bit_test, graph_.operand(test.left, 0), graph_.operand(test.left, 1)};
  } else if (const auto rest = match(test.left, Op::Mod); rest && *constant == 0 && exact_log2(rest->constant)) {
    test = {bit_test, rest->left, graph_.integer(rest->constant - 1)};
  } else {
    return false;
  }
  return true;
}

std::optional<Ref> Folder::fold_decided(Draft& draft, bool holds) {
  if (draft.instr.op == Op::Compare) return graph_.integer(holds ? 1 : 0);
  if (draft.instr.op == Op::Select) return draft.refs[holds ? 2 : 3];
  if (draft.instr.op == Op::Guard && holds) return Ref{};
  if (has(draft.instr.op, kAside) && !holds) return draft.instr.type == Type::Void ? Ref{} : draft.refs[2];
  return std::nullopt;
}

std::optional<Ref> Folder::fold_comparison(Draft& draft) {
  Condition test = draft.condition();
  const std::optional<bool> known = decide(test);
  draft.set_condition(test);
  if (known) return fold_decided(draft, *known);

  // A truth value tested for truth is itself.
  if (draft.instr.op == Op::Compare && tests_equality(test.cond) && range(test.left).bits == 1 &&
      graph_.int_constant(test.right) == (test.cond == Cond::Eq ? 1 : 0)) {
    return test.left;
  }
  if (draft.instr.op != Op::Select) return std::nullopt;
  if (draft.refs[2] == draft.refs[3]) return draft.refs[2];
  const std::optional<int64_t> if_true = graph_.int_constant(draft.refs[2]);
  const std::optional<int64_t> if_false = graph_.int_constant(draft.refs[3]);
  if (if_true == 0 && if_false == 1) {
    draft.instr.cond = negation(graph_, test).cond;
  } else if (if_true != 1 || if_false != 0) {
    return std::nullopt;
  }
  return become(draft, Op::Compare, test.left, test.right);
}

}  // namespace tj::ir
