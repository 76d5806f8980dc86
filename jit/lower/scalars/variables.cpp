// Assigning to variables and passing temporaries on, and the ways of assigning that other places share.
#include "jit/lower/scalars/scalars.h"

namespace tj::jit {
namespace {

using vm::Opcode;
using Access = Lowering::Access;

void give_result(Lowering& l, const Value& value) {
  if (l.instr().result.is_slot()) l.write(l.instr().result, value);
}

bool lower_assign(Lowering& l, const vm::Instr& in) {
  const Value value = l.read(in.op2);
  return value && in.op1.is_variable() &&
         assign_operand(l, l.open(l.variable(in.op1), l.site().op1, Access::Replace), in.op2, value);
}

bool lower_compound_assign(Lowering& l, const vm::Instr& in) {
  return in.op1.is_variable() && update(l, l.open(l.variable(in.op1), l.site().op1, Access::Update), in.op2);
}

bool lower_step(Lowering& l, const vm::Instr& in) {
  const bool increments = in.opcode == Opcode::PreInc || in.opcode == Opcode::PostInc;
  const bool gives_old_value = in.opcode == Opcode::PostInc || in.opcode == Opcode::PostDec;
  return step(l, l.open(l.variable(in.op1), l.site().op1, Access::Update), increments, gives_old_value);
}

bool lower_move(Lowering& l, const vm::Instr& in) {
  const Value value = l.read(in.op1);
  if (!value) return false;
  l.write(in.result, l.take(in.op1, value));
  return true;
}

bool lower_copy(Lowering& l, const vm::Instr& in) {
  Value value = l.read(in.op1);
  if (!value) return false;
  if (value.lender == kOwned) value.lender = l.slots().here(in.op1.number);
  l.write(in.result, value);
  return true;
}

bool lower_free(Lowering& l, const vm::Instr& in) {
  l.consume(in.op1);
  return true;
}

bool lower_check_variable(Lowering& l, const vm::Instr& in) { return static_cast<bool>(l.read(in.op1)); }

bool lower_unset(Lowering& l, const vm::Instr& in) {
  const SlotKey key = l.slots().here(in.op1.number);
  l.drop(l.slots().vacate(key), true);
  l.slots().put(key, l.undefined());
  return true;
}

constexpr std::array kVariableRules = std::to_array<Rule>({
    {Opcode::Assign, lower_assign},
    {Opcode::AssignOp, lower_compound_assign},
    {Opcode::PreInc, lower_step},
    {Opcode::PreDec, lower_step},
    {Opcode::PostInc, lower_step},
    {Opcode::PostDec, lower_step},
    {Opcode::QmAssign, lower_move},
    {Opcode::CopyTmp, lower_copy},
    {Opcode::Free, lower_free},
    {Opcode::CheckVar, lower_check_variable},
    {Opcode::UnsetCv, lower_unset},
});

// Whatever temporaries the opline has beside its source: a key, and the container or the pointer to it.
void consume_others(Lowering& l, const vm::Operand* source) {
  const vm::Instr& in = l.instr();
  if (source != &in.op2) l.consume(in.op2);
  l.consume(in.op1);
}

}  // namespace

Rules variable_rules() { return kVariableRules; }

bool assign_operand(Lowering& l, const Place& place, const vm::Operand& source, const Value& value,
                    const vm::TypeRule& rule) {
  const Value checked = place ? check_type(l, value, rule) : Value{};
  if (!checked) return false;
  const Value taken = l.take(source, checked);
  const Value stored = l.assign(place, checked.may_be(vm::kCountedTypes) ? taken : checked);
  consume_others(l, &source);
  give_result(l, stored);
  return true;
}

bool update(Lowering& l, Place place, const vm::Operand& source, const vm::TypeRule& rule) {
  const Value operand = place ? l.read_typed(source) : Value{};
  if (!operand) return false;
  const auto operation = static_cast<Opcode>(l.instr().extended);
  Value value;
  if (operation == Opcode::Concat) {
    value = append_to(l, place, operand);
  } else if (const Value computed = compute(l, operation, place.content, operand)) {
    value = check_type(l, computed, rule);
    if (value) l.assign(place, value);
  }
  if (!value) return false;
  l.consume(source);
  consume_others(l, &source);
  give_result(l, value);
  return true;
}

bool step(Lowering& l, const Place& place, bool increments, bool gives_old_value, const vm::TypeRule& rule) {
  if (!place || !place.content.is(vm::kNumber)) return false;
  const Value value = compute(l, increments ? Opcode::Add : Opcode::Sub, place.content, l.integer(l.b.integer(1)));
  if (!value.is(rule.accepted)) return false;
  l.assign(place, value);
  consume_others(l, nullptr);
  give_result(l, gives_old_value ? place.content : value);
  return true;
}

Value indirect(Lowering& l, const Place& place) {
  const Ref address = l.b.binary(Op::Add, place.base, place.offset);
  return {.tag = fixed_tag(l.b, vm::kIndirect), .payload = address, .types = vm::kIndirect, .memory = place.memory};
}

}  // namespace tj::jit
