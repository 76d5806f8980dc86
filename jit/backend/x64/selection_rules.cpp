// The form and the operands that each op gets.
#include <algorithm>
#include <utility>

#include "jit/backend/x64/selector.h"

namespace tj::jit {
namespace {

using ir::Instr;
using ir::Op;
using ir::Ref;
using ir::Width;

constexpr std::array kArgumentRegisters = {kRdi, kRsi, kRdx, kRcx, kR8, kR9};
constexpr size_t kFloatArgumentCount = 8;

}  // namespace

constexpr std::array<Selector::Rule, ir::kOpCount> Selector::make_rules() {
  std::array<Rule, ir::kOpCount> rules{};
  const auto set = [&](Rule rule, std::initializer_list<Op> ops) {
    for (const Op op : ops) rules[static_cast<size_t>(op)] = rule;
  };
  using enum Op;
  set(&Selector::select_add, {Add});
  set(&Selector::select_and, {And});
  set(&Selector::select_multiply, {Mul});
  set(&Selector::select_binary, {Sub, Or, Xor, AddChecked, SubChecked, MulChecked});
  set(&Selector::select_shift, {Shl, Sar, Shr});
  set(&Selector::select_wide, {MulHigh, Div, Mod});
  set(&Selector::select_float_binary, {FAdd, FSub, FMul, FDiv});
  set(&Selector::select_float_unary, {FSqrt, FAbs, FFloor, FCeil});
  set(&Selector::select_conversion, {IntToFloat, FloatToInt});
  set(&Selector::select_copy, {BitsToFloat, FloatToBits});
  set(&Selector::select_compare, {Compare});
  set(&Selector::select_choice, {Select});
  set(&Selector::select_test, {Guard, Branch});
  set(&Selector::select_stack_guard, {GuardStack});
  set(&Selector::select_load, {Load});
  set(&Selector::select_store, {Store});
  set(&Selector::select_counting, {Retain, Release, ReleaseQuiet, ReleaseNow});
  set(&Selector::select_call, {Call, CallPure});
  set(&Selector::select_call_aside, {CallIf, CallPureIf, CheckIf});
  set(&Selector::select_frame_call, {CallHandler, CallRegion});
  set(&Selector::select_terminator, {Jump, Switch, Exit, Leave, Return, TailCall});
  return rules;
}

Selector::Rule Selector::rule_for(Op op) {
  static constexpr std::array<Rule, ir::kOpCount> kRules = make_rules();
  return kRules[static_cast<size_t>(op)];
}

void Selector::select_copy(const Instr& instr) {
  pattern_.form = Form::Move;
  if (instr.op == Op::Phi) {
    pattern_.first = held(input(0), Need::Anywhere);
    node_.works_in_place = true;
  } else {
    pattern_.first = is_foldable_word(input(0)) ? address(input(0)) : held(input(0), Need::Anywhere);
  }
}

void Selector::select_add(const Instr& instr) {
  const auto [base, index] = ordered_inputs(node_.instr);
  const std::optional<int64_t> count = shift_count(index);
  if (!count || *count > 3 || !is_absorbable(index, Op::Shl)) return select_binary(instr);
  pattern_.form = Form::Address;
  pattern_.first = {.kind = Operand::Kind::Memory,
                    .use = add_use(base, Need::InRegister),
                    .index_use = add_use(graph_.operand(index, 0), Need::InRegister),
                    .scale = static_cast<uint8_t>(*count)};
}

void Selector::select_and(const Instr& instr) {
  const auto [value, mask] = ordered_inputs(node_.instr);
  const int64_t bits = graph_.int_constant(mask).value_or(0);
  if (bits != UINT8_MAX && bits != UINT16_MAX && bits != UINT32_MAX) return select_binary(instr);
  pattern_.form = Form::Move;
  pattern_.width = bits == UINT8_MAX ? Width::U8 : (bits == UINT16_MAX ? Width::U16 : Width::U32);
  const bool folds = is_foldable_load(value) && size_of(graph_[value].width) >= size_of(pattern_.width);
  pattern_.first = folds ? address(value) : held(value, graph_.is_floating(value) ? Need::InRegister : Need::Anywhere);
}

void Selector::select_multiply(const Instr& instr) {
  const auto [value, factor] = ordered_inputs(node_.instr);
  const int64_t times = graph_.int_constant(factor).value_or(0);
  if (times != 3 && times != 5 && times != 9) return select_binary(instr);
  const uint8_t use = add_use(value, Need::InRegister);
  pattern_.form = Form::Address;
  pattern_.first = {Operand::Kind::Memory, use, use, static_cast<uint8_t>(std::countr_zero(uint64_t(times - 1)))};
}

void Selector::select_binary(const Instr& instr) {
  const auto [left, right] = ordered_inputs(node_.instr);
  pattern_.form = Form::Binary;
  pattern_.first = value_or_immediate(left);
  pattern_.second = any_operand(right);
  node_.works_in_place = true;
  // Undoing a sum needs the other operand as it was.
  node_.restores_operands = (instr.op == Op::AddChecked || instr.op == Op::SubChecked) && left != right;
  if (!has(instr.op, ir::kCommutes) || (node_.restores_operands && pattern_.second.is_memory())) {
    read_after_result(pattern_.second);
  }
}

void Selector::select_shift(const Instr& instr) {
  const std::optional<int64_t> count = graph_.int_constant(input(1));
  if (is_halved_index(node_.instr) || (instr.op == Op::Shl && count == 1)) {
    const uint8_t use = add_use(input(0), Need::InRegister);
    pattern_.form = Form::Address;
    pattern_.first = {Operand::Kind::Memory, use, use};
    return;
  }
  pattern_.form = Form::Shift;
  if (!count && options_.cpu.shifts_by_any_register) {
    pattern_.first = held(input(0));
    pattern_.second = held(input(1));
    return;
  }
  pattern_.first = value_or_immediate(input(0));
  pattern_.second = count ? Operand{.kind = Operand::Kind::Immediate, .number = *count & 63} : held(input(1));
  node_.works_in_place = true;
  read_after_result(pattern_.second);
}

void Selector::select_wide(const Instr& instr) {
  auto [in_rax, other] = ordered_inputs(node_.instr);
  if (instr.op == Op::MulHigh) std::swap(in_rax, other);  // rax is where a constant is cheapest
  pattern_.form = Form::Wide;
  add_use(in_rax, Need::Fixed, kRax);
  pattern_.first = value_or_immediate(other);
  node_.clobbers = only(kRax) | only(kRdx);
  node_.fixed_result = instr.op == Op::Div ? kRax : kRdx;
}

void Selector::select_float_binary(const Instr& instr) {
  const auto [left, right] = ordered_inputs(node_.instr);
  pattern_.form = Form::FloatBinary;
  pattern_.first = held(left, options_.cpu.has_three_operand_floats ? Need::InRegister : Need::Anywhere);
  pattern_.second = any_operand(right);
  if (options_.cpu.has_three_operand_floats) return;
  node_.works_in_place = true;
  if (!has(instr.op, ir::kCommutes)) read_after_result(pattern_.second);
}

void Selector::select_float_unary(const Instr& instr) {
  ir::require(options_.cpu.rounds_floats || (instr.op != Op::FFloor && instr.op != Op::FCeil), "rounding needs SSE4.1");
  pattern_.form = Form::FloatUnary;
  pattern_.first = held(input(0), Need::Anywhere);
  node_.works_in_place = true;
}

void Selector::select_conversion(const Instr& instr) {
  pattern_.form = instr.op == Op::IntToFloat ? Form::IntToFloat : Form::FloatToInt;
  pattern_.first = any_operand(input(0));
}

void Selector::select_load(const Instr& instr) {
  pattern_.form = Form::Move;
  pattern_.width = instr.width;
  pattern_.first = address(node_.instr);
}

void Selector::select_store(const Instr& instr) {
  pattern_.width = instr.width;
  pattern_.first = address(node_.instr);
  if (select_update(instr)) return;
  pattern_.form = Form::Store;
  Ref value = input(1);
  const Op source = graph_[value].op;
  if ((source == Op::FloatToBits || source == Op::BitsToFloat) && size_of(instr.width) == 8 &&
      is_absorbable(value, source)) {
    value = graph_.operand(value, 0);
  }
  pattern_.second = ir::is_constant(graph_[value].op)
                        ? Operand{.kind = Operand::Kind::Immediate, .number = graph_[value].imm}
                        : held(value, Need::Anywhere);
}

bool Selector::select_update(const Instr& store) {
  const Ref changed = input(1);
  const Op op = graph_[changed].op;
  const bool has_memory_form = op == Op::Add || op == Op::Sub || op == Op::And || op == Op::Or || op == Op::Xor;
  if (!has_memory_form || !is_absorbable(changed, op)) return false;
  for (size_t side = 0; side < (op == Op::Sub ? 1 : 2); ++side) {
    const Ref old = graph_.operand(changed, side);
    if (!is_foldable_load(old) || graph_.operand(old, 0) != input(0) || graph_[old].imm != store.imm ||
        size_of(graph_[old].width) != size_of(store.width)) {
      continue;
    }
    pattern_.form = Form::Update;
    pattern_.op = op;
    pattern_.second = value_or_immediate(graph_.operand(changed, 1 - side));
    return true;
  }
  return false;
}

void Selector::select_compare(const Instr& instr) {
  pattern_.form = Form::Compare;
  match_comparison(instr);
  read_after_result(pattern_.first);  // the result is cleared before the comparison
  read_after_result(pattern_.second);
}

void Selector::select_choice(const Instr& instr) {
  pattern_.form = Form::Select;
  add_use(input(2), Need::Anywhere);
  add_use(input(3), Need::Anywhere);
  match_comparison(instr);
  node_.works_in_place = true;
}

void Selector::select_test(const Instr& instr) {
  pattern_.form = instr.op == Op::Guard ? Form::Guard : Form::Branch;
  match_comparison(instr);
}

void Selector::select_stack_guard(const Instr& /*instr*/) { pattern_.form = Form::GuardStack; }

void Selector::select_counting(const Instr& instr) {
  const Ref tag = input(0);
  pattern_.form = instr.op == Op::Retain ? Form::Retain : Form::Release;
  if (!graph_.int_constant(tag)) match_bit_test(tag, ir::kCountedTagBits);
  pattern_.second = any_operand(input(1));
  node_.calls_aside = instr.op != Op::Retain;
}

void Selector::select_call(const Instr& instr) {
  size_t integers = 0;
  size_t floats = 0;
  for (const Ref argument : graph_.operands(node_.instr)) {
    const bool is_float = graph_[argument].type == ir::Type::Float;
    ir::require(is_float ? floats < kFloatArgumentCount : integers < kArgumentRegisters.size(),
                "a call's arguments fit in registers");
    add_use(argument, Need::Fixed, is_float ? kXmm0 + floats++ : kArgumentRegisters[integers++]);
  }
  pattern_.form = Form::Call;
  node_.clobbers = kCallerSaved;
  node_.fixed_result = instr.type == ir::Type::Float ? kXmm0 : kRax;
  result_.has_calls = true;
}

// The result is written after all else has been read, on either path.
void Selector::select_call_aside(const Instr& instr) {
  pattern_.form = Form::CallAside;
  for (size_t index = ir::kFirstAsideArgument - 1; index < instr.operands.count; ++index)
    add_use(input(index), Need::Anywhere);
  match_comparison(instr);
  node_.works_in_place = true;
  node_.calls_aside = true;
}

void Selector::select_frame_call(const Instr& instr) {
  pattern_.form = Form::FrameCall;
  pattern_.first = held(input(0), Need::Anywhere);
  if (instr.op == Op::CallHandler) {
    add_use(input(1), Need::Fixed, kR15);
    pattern_.second = {.kind = Operand::Kind::Immediate, .number = instr.imm};
    node_.clobbers = kCallerSaved | only(kR15);
    node_.fixed_result = kR15;
  } else {
    pattern_.second = code_operand(input(1));
    node_.clobbers = result_.program.allocatable;
  }
  result_.has_calls = true;
  if (graph_[input(0)].op != Op::FrameAddress) result_.saves_root_frame = true;
}

void Selector::select_terminator(const Instr& instr) {
  if (instr.op == Op::Switch && graph_.block(instr.block).successors.size() > 1) {
    pattern_.form = Form::Switch;
    pattern_.first = held(input(0));
  } else if (instr.op == Op::Leave) {
    pattern_.form = Form::Leave;
    pattern_.first = any_operand(input(0));
  } else if (instr.op == Op::TailCall) {
    pattern_.form = Form::TailCall;
    pattern_.first = code_operand(input(0));
  } else if (instr.op == Op::Exit) {
    pattern_.form = Form::Exit;
  } else {
    pattern_.form = instr.op == Op::Return ? Form::Return : Form::Jump;
  }
}

}  // namespace tj::jit
