#include "jit/lower/core/shared.h"

#include "vm/helpers/arrays.h"
#include "vm/hooks/observers.h"

namespace tj::jit {

Ref to_float(Lowering& l, const Value& number) {
  return l.choose(
      has_types(l.b, number, vm::kDouble), [&] { return narrowed(l.b, number, vm::kDouble).payload; },
      [&] { return l.b.unary(Op::IntToFloat, number.payload); });
}

void guard_against_nan(Lowering& l, const Value& value) {
  l.when(has_types(l.b, value, vm::kDouble), [&] {
    const Ref real = narrowed(l.b, value, vm::kDouble).payload;
    l.guard({Cond::Eq, real, real});
  });
}

Value reference_to(Lowering& l, const Place& place, const Seen& seen) {
  if (!place) return {};
  if (place.slot == 0 && seen.direct == vm::kReference) {
    const Value content = l.content_of(place);
    l.guard({Cond::Eq, content.tag, fixed_tag(l.b, vm::kReference)});
    Value reference = l.counted(content.payload, vm::layout().reference_tag);
    reference.lender = kLentByHeap;
    // Copying an array or an object unwraps a reference whose count is 1, so this cannot stay a loan.
    return l.slots().own(reference);
  }
  if (place.slot == 0) {
    const Effects effects = writes(alias::tags(place.memory) | alias::payloads(place.memory) | ir::kRefcounts);
    return l.counted(l.call(TJ_HELPER(vm::share_reference), effects, place.base), vm::layout().reference_tag);
  }
  if (seen.direct == vm::kReference) l.narrow(l.slots().peek(place.slot), vm::kReference);
  if (!l.slots().slot(place.slot).value.is(vm::kReference)) {
    l.slots().settle_lent_by(place.slot);
    l.slots().store(l.slots().slot(place.slot));
    const Value reference = l.counted(
        l.call(TJ_HELPER(vm::share_reference), writes(alias::kFrames | ir::kRefcounts), l.slots().address(place.slot)),
        vm::layout().reference_tag);
    l.slots().assume(place.slot, reference);
    return reference;
  }
  Value reference = l.slots().find_ssa_var(place.slot);
  if (reference.lender == kOwned) reference.lender = place.slot;
  return reference;
}

Value read_container(Lowering& l, const vm::Instr& in) {
  if (!in.op1.is_used()) return l.this_value();
  if (l.site().has(Site::kIndirect)) return l.open(l.variable(in.op1), l.site().op1, Lowering::Access::Modify).content;
  return l.read_typed(in.op1);
}

bool expect_unobserved(Lowering& l, Ref function) {
  if (l.site().has_failed) return l.decline(Decline::Observed);
  l.guard(l.is_set(l.call(TJ_HELPER(vm::is_unobserved), reads(alias::kGlobals), function)), ExitKind::Unbound);
  return true;
}

bool fetches_argument_by_value(Lowering& l) { return l.sends_by_reference() == false; }

// The engine refuses to write into a temporary.
bool fetches_argument_by_reference(Lowering& l) {
  const vm::Instr& in = l.instr();
  const bool is_writable = in.is_on_static_property() || !in.op1.is_used() || in.op1.is_variable() ||
                           in.op1.kind == vm::Operand::Kind::Intermediate;
  return is_writable && l.sends_by_reference() == true;
}

}  // namespace tj::jit
