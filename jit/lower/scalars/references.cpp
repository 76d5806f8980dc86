// Making references, and binding variables to them: `=&` and `global`.
#include "jit/lower/rules.h"
#include "vm/helpers/arrays.h"

namespace tj::jit {
namespace {

using vm::Opcode;

// Only op1 has a record of having been a pointer, so op2 must be known to be one.
Place source_of(Lowering& l, const vm::Operand& operand) {
  const SlotKey key = l.frames.here(operand.number);
  if (operand.is_variable()) return {.slot = key};
  const Shadow* shadow = l.frames.find(key);
  if (shadow == nullptr || !shadow->value.is(vm::kIndirect)) return {};
  const Value pointer = l.frames.find_ssa_var(key);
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

// A script's variable may lag in memory, but never as a reference that it no longer is.
Value global_reference(Lowering& l, const vm::String* name) {
  constexpr ir::AliasSet kAnywhere = alias::kFrames | alias::kAllValues;
  const auto tag_at = [&](Ref place) { return l.b.load(Width::U32, place, vm::zval_at::kTag, kAnywhere); };
  const Ref entry = find_name(l, l.addresses.in_engine(vm::layout().global_variables), name, true);
  const Condition is_in_frame{Cond::Eq, tag_at(entry), fixed_tag(l.b, vm::kIndirect)};
  const Ref place = l.b.select(is_in_frame, l.b.load(Width::I64, entry, 0, kAnywhere), entry);
  l.guard({Cond::Eq, tag_at(place), fixed_tag(l.b, vm::kReference)});
  Value reference = l.counted(l.b.load(Width::I64, place, 0, kAnywhere), vm::layout().reference_tag);
  reference.lender = kLentByHeap;
  return reference;
}

// The handler does a whole run of them.
bool lower_global(Lowering& l, const vm::Instr& first) {
  if (l.code().has_exposed_variables) return false;
  ir::Vector<std::pair<SlotKey, Value>> bindings;
  vm::Instr in = first;
  for (; in.opcode == Opcode::BindGlobal; in = l.code().decode(in.next)) {
    const SlotKey key = l.frames.here(in.op1.number);
    if (!l.narrow(l.frames.peek(key), vm::kUncounted)) return false;
    bindings.emplace_back(key, global_reference(l, vm::string_of(in.op2.constant)));
  }
  for (const auto& [key, reference] : bindings) l.assign({.slot = key}, reference);
  l.go_to(in.index);
  return true;
}

constexpr std::array kReferenceRules = std::to_array<RuleEntry>({
    {Opcode::AssignRef, lower_assign_reference},
    {Opcode::BindGlobal, lower_global},
});

}  // namespace

Rules reference_rules() { return kReferenceRules; }

Value reference_to(Lowering& l, const Place& place, const Seen& seen) {
  if (!place) return {};
  if (place.slot == 0 && seen.direct == vm::kReference) {
    const Value content = l.content_of(place);
    l.guard({Cond::Eq, content.tag, fixed_tag(l.b, vm::kReference)});
    Value reference = l.counted(content.payload, vm::layout().reference_tag);
    reference.lender = kLentByHeap;
    // Copying an array or an object unwraps a reference whose count is 1, so this cannot stay a loan.
    return l.frames.own(reference);
  }
  if (place.slot == 0) {
    const Effects effects = writes(alias::tags(place.memory) | alias::payloads(place.memory) | ir::kRefcounts);
    return l.counted(l.call(TJ_HELPER(vm::share_reference), effects, place.base), vm::layout().reference_tag);
  }
  if (seen.direct == vm::kReference) l.narrow(l.frames.peek(place.slot), vm::kReference);
  if (!l.frames.slot(place.slot).value.is(vm::kReference)) {
    l.frames.settle_lent_by(place.slot);
    l.frames.store(l.frames.slot(place.slot));
    const Value reference = l.counted(
        l.call(TJ_HELPER(vm::share_reference), writes(alias::kFrames | ir::kRefcounts), l.frames.address(place.slot)),
        vm::layout().reference_tag);
    l.frames.assume(place.slot, reference);
    return reference;
  }
  Value reference = l.frames.find_ssa_var(place.slot);
  if (reference.lender == kOwned) reference.lender = place.slot;
  return reference;
}

}  // namespace tj::jit
