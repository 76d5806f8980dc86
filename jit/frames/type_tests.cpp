// Rule: a test may count on the value being of one of its known types, and on nothing else. That is what makes it
// cheap, and why Value::types must never leave out a type that the value can have.
#include "jit/frames/type_tests.h"

#include "vm/layout/layout.h"

namespace tj::jit {

using ir::Cond;
using ir::Op;

ir::Ref fixed_tag(ir::Builder& b, vm::TypeSet types) {
  if (!std::has_single_bit(types)) return {};
  if (types == vm::kObject) return b.integer(vm::kObjectTag);
  if (types == vm::kReference) return b.integer(vm::layout().reference_tag);
  return (types & vm::kCountedTypes) == 0 ? b.integer(static_cast<int64_t>(vm::only_type(types))) : ir::Ref{};
}

ir::Condition has_types(ir::Builder& b, const Value& value, unsigned wanted) {
  const auto yes = static_cast<vm::TypeSet>(value.types & wanted);
  const auto no = static_cast<vm::TypeSet>(value.types & ~wanted);
  if (yes == 0 || no == 0) return {no == 0 ? Cond::Eq : Cond::Ne, b.integer(0), b.integer(0)};
  if (const ir::Ref tag = fixed_tag(b, yes)) return {Cond::Eq, value.tag, tag};
  if (const ir::Ref tag = fixed_tag(b, no)) return {Cond::Ne, value.tag, tag};

  // The flags above the type only make a counted type's tag larger still.
  const bool ignores_flags = vm::is_subset(yes, vm::kUncounted) || vm::is_subset(no, vm::kUncounted);
  const auto type = [&] { return ignores_flags ? value.tag : b.binary(Op::And, value.tag, 0xff); };
  const auto fills_range = [](vm::TypeSet inside, vm::TypeSet outside) {
    const unsigned range = (std::bit_floor(inside) * 2U - 1) & ~((inside & -inside) - 1U);
    return (outside & range) == 0 && (vm::is_subset(inside, vm::kUncounted) || !vm::is_subset(outside, vm::kUncounted));
  };
  const auto in_range = [&](vm::TypeSet inside, vm::TypeSet outside) -> ir::Condition {
    const int first = std::countr_zero(inside);
    const int last = std::bit_width(inside) - 1;
    if (first == last) return {Cond::Eq, type(), b.integer(first)};
    if (first < std::countr_zero(outside)) return {Cond::BelowEq, type(), b.integer(last)};
    return {Cond::BelowEq, b.binary(Op::Sub, type(), first), b.integer(last - first)};
  };
  if (fills_range(yes, no)) return in_range(yes, no);
  if (fills_range(no, yes)) return b.negate(in_range(no, yes));
  // A shift takes its count modulo 64, which drops the flags.
  return {Cond::AnyBits, b.binary(Op::Shr, b.integer(yes), value.tag), b.integer(1)};
}

Value narrowed(ir::Builder& b, Value value, unsigned types) {
  const vm::TypeSet before = value.types;
  value.types &= types;
  if (const ir::Ref tag = fixed_tag(b, value.types)) value.tag = tag;
  if (!value.has_payload()) value.payload = {};
  if (value.payload && value.types == vm::kDouble && before != vm::kDouble) {
    value.payload = b.unary(Op::BitsToFloat, value.payload);
  }
  if (!value.may_be(vm::kCountedTypes)) value.lender = kOwned;
  if (!value.may_be(kCollectable)) value.is_unreported = false;
  return value;
}

ir::Ref payload_as(ir::Builder& b, const Value& value, vm::TypeSet types) {
  if (!value.has_payload()) return b.integer(0);
  return value.types == vm::kDouble && types != vm::kDouble ? b.unary(Op::FloatToBits, value.payload) : value.payload;
}

bool may_be_counted(const ir::Graph& graph, const Value& value) {
  if (!value.may_be(vm::kCountedTypes)) return false;
  const std::optional<int64_t> tag = value.tag ? graph.int_constant(value.tag) : std::nullopt;
  return !tag || (*tag & ir::kCountedTagBits) != 0;
}

}  // namespace tj::jit
