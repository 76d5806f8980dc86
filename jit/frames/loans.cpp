// Rule: a borrowed value gets its own count before its lender lets go of it, or anything can look at the count.
//
// In `$a = $b; $b = null;` the first statement only notes that $b lends to $a. When $b is vacated its count passes to
// $a, and neither a retain nor a release is emitted. Without the rule, the second statement would free what $a holds.
#include "jit/frames/slots.h"
#include "jit/frames/type_tests.h"

namespace tj::jit {

Value Slots::vacate(SlotKey key, vm::TypeSet assumed) {
  Value value =
      may_be_counted(b_.graph(), slot(key, assumed).value) || !is_variable(key) ? find_ssa_var(key) : slot(key).value;
  for (Shadow& other : env_.shadows) {
    if (other.value.lender != key) continue;
    if (is_borrowed(value)) {
      other.value.lender = value.lender;
    } else if (other.value.payload == value.payload && other.value.tag == value.tag) {
      // The count changes hands.
      other.value.lender = kOwned;
      other.value.is_unreported = !is_variable(other.key) && other.value.may_be(kCollectable);
      value.lender = other.key;
    } else {
      settle(other);
    }
  }
  if (is_variable(key)) {
    slot(key).value = {.tag = fixed_tag(b_, vm::kUndef), .types = vm::kUndef};
  } else {
    env_.erase(key, key + (offset_of(key) == kHolderOffset ? 1 : vm::zval_at::kSize));
  }
  changed();
  return value;
}

bool Slots::is_borrowed(const Value& value) const {
  return value.lender != kOwned && may_be_counted(b_.graph(), value);
}

Value Slots::retain(Value value, int64_t flags) {
  if (is_borrowed(value))
    b_.emit({.op = ir::Op::Retain, .imm = flags, .alias = ir::kRefcounts}, {value.tag, value.payload});
  value.lender = kOwned;
  return value;
}

Value Slots::own(const Value& value) { return retain(value, 0); }

Value Slots::own_as_temporary(const Value& value) { return retain(value, ir::kForTemporary); }

Value Slots::own_for(SlotKey key, const Value& value) {
  return is_variable(key) || offset_of(key) == kHolderOffset ? own(value) : own_as_temporary(value);
}

void Slots::settle(Shadow& shadow) {
  if (shadow.value.lender == kOwned) return;
  shadow.value = own_for(shadow.key, shadow.value);
  changed();
}

void Slots::settle_lent_by(Lender lender, unsigned types) {
  for (Shadow& shadow : env_.shadows) {
    if (shadow.value.lender == lender && shadow.value.may_be(types)) settle(shadow);
  }
}

}  // namespace tj::jit
