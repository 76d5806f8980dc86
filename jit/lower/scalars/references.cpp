// `=&`.
#include "jit/lower/scalars/scalars.h"

namespace tj::jit {
namespace {

using vm::Opcode;

// Only op1 has a record of having been a pointer, so op2 must be known to be one.
Place source_of(Lowering& l, const vm::Operand& operand) {
  const SlotKey key = l.slots().here(operand.number);
  if (operand.is_variable()) return {.slot = key};
  const Shadow* shadow = l.slots().find(key);
  if (shadow == nullptr || !shadow->value.is(vm::kIndirect)) return {};
  const Value pointer = l.slots().find_ssa_var(key);
  return {.base = pointer.payload, .memory = pointer.memory};
}

bool lower_assign_reference(Lowering& l, const vm::Instr& in) {
  Place variable = l.variable(in.op1);
  const Value reference = variable ? reference_to(l, source_of(l, in.op2), l.site().op2) : Value{};
  if (!reference) return false;
  if (variable.slot == 0) variable.content = l.content_of(variable);
  const Value bound = l.assign(variable, reference);
  l.consume(in.op2);
  l.consume(in.op1);
  if (in.result.is_slot()) l.write(in.result, bound);
  return true;
}

constexpr std::array kReferenceRules = std::to_array<Rule>({
    {Opcode::AssignRef, lower_assign_reference, Decline::Reference},
});

}  // namespace

Rules reference_rules() { return kReferenceRules; }

}  // namespace tj::jit
