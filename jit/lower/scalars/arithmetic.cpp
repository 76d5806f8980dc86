// Arithmetic, bit operations and casts.
#include "jit/lower/scalars/scalars.h"
#include "vm/helpers/arrays.h"
#include "vm/helpers/objects.h"
#include "vm/helpers/strings.h"

namespace tj::jit {
namespace {

using vm::Opcode;

constexpr vm::TypeSet kIntLike = vm::kNull | vm::kBool | vm::kLong;

// null and the bools count as 0 and 1.
Value to_number(Lowering& l, const Value& value) {
  if (value.is(vm::kNumber)) return value;
  if (!value.is(kIntLike)) return {};
  const Ref truth = l.b.compare(has_types(l.b, value, vm::kTrue));
  return l.integer(value.may_be(vm::kLong) ? l.b.select(has_types(l.b, value, vm::kLong), value.payload, truth)
                                           : truth);
}

// Any other string warns or throws.
Value spelt_number(Lowering& l, Ref string) {
  const Ref whole = l.call(TJ_HELPER(vm::int_spelt_by), reads(ir::kNoMemory), string);
  const Condition is_whole = l.is(whole, Cond::Ne, INT64_MIN);
  if (!l.site().has(Site::kSpeltFloat)) {
    l.guard(is_whole);
    return l.integer(whole);
  }
  const auto as_float = [&] {
    const Ref real = l.call(TJ_HELPER(vm::float_spelt_by), reads(ir::kNoMemory), string);
    l.guard({Cond::Eq, real, real});
    return l.real(real);
  };
  return l.choose(
      is_whole, [&] { return l.integer(whole); }, as_float);
}

Value to_operand(Lowering& l, const Value& value) {
  if (!value.may_be(vm::kString) || !value.is(vm::kString | vm::kNumber)) return to_number(l, value);
  return l.choose(
      has_types(l.b, value, vm::kString), [&] { return spelt_number(l, narrowed(l.b, value, vm::kString).payload); },
      [&] { return narrowed(l.b, value, vm::kNumber); });
}

// A float that is not a whole number is deprecated as an operand of an int operation.
Ref to_whole_number(Lowering& l, const Value& number) {
  return l.choose(
      has_types(l.b, number, vm::kLong), [&] { return number.payload; },
      [&] {
        const Ref real = narrowed(l.b, number, vm::kDouble).payload;
        const Ref whole = truncate(l, real);
        l.guard({Cond::Eq, l.b.unary(Op::IntToFloat, whole), real});
        return whole;
      });
}

Value float_operation(Lowering& l, Opcode operation, Ref left, Ref right) {
  switch (operation) {
    case Opcode::Add: return l.real(l.b.binary(Op::FAdd, left, right));
    case Opcode::Sub: return l.real(l.b.binary(Op::FSub, left, right));
    case Opcode::Mul: return l.real(l.b.binary(Op::FMul, left, right));
    case Opcode::Div: l.guard({Cond::Ne, right, l.b.real(0)}); return l.real(l.b.binary(Op::FDiv, left, right));
    default:
      // A negative power of zero is deprecated.
      if (l.b.decide({Cond::Ge, right, l.b.real(0)}) != true) l.guard({Cond::Ne, left, l.b.real(0)});
      return l.real(l.call(TJ_HELPER(vm::float_power), reads(ir::kNoMemory), left, right));
  }
}

Value through_floats(Lowering& l, Opcode operation, Ref left, Ref right) {
  const Ref x = l.b.unary(Op::IntToFloat, left);
  return float_operation(l, operation, x, l.b.unary(Op::IntToFloat, right));
}

Value divide_integers(Lowering& l, Ref left, Ref right) {
  guard_divisor(l, right);
  // The quotient is used only if it is exact, so a shift need not round.
  const int64_t divisor = l.b.graph().int_constant(right).value_or(0);
  const std::optional<int> power = ir::exact_log2(divisor);
  const Ref quotient = power ? l.b.binary(Op::Sar, left, *power) : l.b.binary(Op::Div, left, right);
  const Condition is_exact =
      power ? l.is(left, Cond::NoBits, divisor - 1) : Condition{Cond::Eq, l.b.binary(Op::Mul, quotient, right), left};
  if (!l.site().has(Site::kOverflows)) {
    l.guard(is_exact);
    return l.integer(quotient);
  }
  if (!l.site().has(Site::kExact)) {
    l.guard(l.b.negate(is_exact));
    return through_floats(l, Opcode::Div, left, right);
  }
  return l.choose(
      is_exact, [&] { return l.integer(quotient); }, [&] { return through_floats(l, Opcode::Div, left, right); });
}

// An int result that overflows becomes a float. Until that has been seen, the interpreter makes it.
Value integer_operation(Lowering& l, Opcode operation, Ref left, Ref right) {
  ir::Builder& b = l.b;
  if (operation == Opcode::Div) return divide_integers(l, left, right);
  if (!l.site().has(Site::kOverflows)) {
    const Op op = operation == Opcode::Add   ? Op::AddChecked
                  : operation == Opcode::Sub ? Op::SubChecked
                                             : Op::MulChecked;
    return l.integer(b.checked(op, left, right, l.exit_before()));
  }
  const Ref result = b.binary(operation == Opcode::Add   ? Op::Add
                              : operation == Opcode::Sub ? Op::Sub
                                                         : Op::Mul,
                              left, right);
  Condition fits{};
  if (operation == Opcode::Mul) {
    const Ref high = b.binary(Op::MulHigh, left, right);
    fits = {Cond::Eq, high, b.binary(Op::Sar, result, 63)};
  } else {
    const Ref changed_sign = b.binary(Op::Xor, left, result);
    fits = l.is(b.binary(Op::And, changed_sign, b.binary(Op::Xor, right, operation == Opcode::Add ? result : left)),
                Cond::Ge, 0);
  }
  return l.choose(
      fits, [&] { return l.integer(result); }, [&] { return through_floats(l, operation, left, right); });
}

Value integer_power(Lowering& l, Ref base, Ref exponent) {
  if (l.b.graph().int_constant(exponent) == 2)
    return l.integer(l.b.checked(Op::MulChecked, base, base, l.exit_before()));
  if (l.b.graph().int_constant(base) != 2) return {};
  l.guard(l.is(exponent, Cond::Below, 63));
  return l.integer(l.b.binary(Op::Shl, l.b.integer(1), exponent));
}

Value number_operation(Lowering& l, Opcode operation, const Value& left, const Value& right) {
  const auto as_floats = [&] {
    const Ref x = to_float(l, left);
    return float_operation(l, operation, x, to_float(l, right));
  };
  if (left.is(vm::kDouble) || right.is(vm::kDouble)) return as_floats();
  if (operation == Opcode::Pow)
    return left.is(vm::kLong) && right.is(vm::kLong) ? integer_power(l, left.payload, right.payload) : Value{};
  static_assert((static_cast<int>(vm::Type::Long) | static_cast<int>(vm::Type::Double)) ==
                static_cast<int>(vm::Type::Double));
  const Condition both_ints{Cond::Eq, l.b.binary(Op::Or, left.tag, right.tag), fixed_tag(l.b, vm::kLong)};
  return l.choose(
      both_ints, [&] { return integer_operation(l, operation, left.payload, right.payload); }, as_floats);
}

Ref shift(Lowering& l, Op op, Ref value, Ref count) {
  if (!l.site().has(Site::kOutOfRange)) {
    l.guard(l.is(count, Cond::Below, 64));
    return l.b.binary(op, value, count);
  }
  l.guard(l.is(count, Cond::Ge, 0));
  const Ref beyond = op == Op::Shl ? l.b.integer(0) : l.b.binary(Op::Sar, value, 63);
  return l.b.select(l.is(count, Cond::Below, 64), l.b.binary(op, value, count), beyond);
}

Ref bit_operation(Lowering& l, Opcode operation, Ref left, Ref right) {
  switch (operation) {
    case Opcode::Mod: guard_divisor(l, right); return l.b.binary(Op::Mod, left, right);
    case Opcode::Sl: return shift(l, Op::Shl, left, right);
    case Opcode::Sr: return shift(l, Op::Sar, left, right);
    case Opcode::BwOr: return l.b.binary(Op::Or, left, right);
    case Opcode::BwAnd: return l.b.binary(Op::And, left, right);
    default: return l.b.binary(Op::Xor, left, right);
  }
}

bool lower_binary(Lowering& l, const vm::Instr& in) {
  const Value left = l.read_typed(in.op1);
  const Value right = left ? l.read_typed(in.op2) : Value{};
  return l.finish(compute(l, in.opcode, left, right));
}

bool lower_bitwise_not(Lowering& l, const vm::Instr& in) {
  const Value value = l.read_typed(in.op1);
  return value.is(vm::kLong) && l.finish(l.integer(l.b.binary(Op::Xor, value.payload, -1)));
}

Value to_array(Lowering& l, const Value& value) {
  if (value.may_be(vm::kObject)) return {};
  guard_against_nan(l, value);
  const auto wrap = [&] {
    const Ref payload = payload_as(l.b, value, vm::kAnyValue);
    return l.counted(l.call(TJ_HELPER(vm::list_of_one), kAllocates, value.tag, payload), vm::kCountedArrayTag);
  };
  const auto copy = [&] {
    Value array = narrowed(l.b, value, vm::kArray);
    array.lender = kLentBriefly;
    return l.slots().own_as_temporary(array);
  };
  return l.choose(has_types(l.b, value, vm::kArray), copy, [&] {
    return l.choose(
        has_types(l.b, narrowed(l.b, value, ~vm::kArray), vm::kNull), [&] { return l.empty_array(); }, wrap);
  });
}

// In `array_key_exists($name, (array) $object)` an empty array does as well, if the name would not be among its keys.
bool cast_for_key_test(Lowering& l, const vm::Instr& in, const Value& object) {
  const vm::Instr test = l.code().decode(in.next);
  // An object that the cast frees would run its destructor before the test, and leave its properties to the array.
  if (test.opcode != Opcode::ArrayKeyExists || !in.gives(test.op2) || object.lender == kOwned) return false;
  const Value key =
      test.op1.is_constant() ? l.constant(test.op1.constant) : l.slots().find_ssa_var(l.slots().here(test.op1.number));
  if (!key.may_be(vm::kString)) return false;
  const Ref is_absent = l.choose(
      has_types(l.b, key, vm::kString),
      [&] { return l.call(TJ_HELPER(vm::lacks_public_property), reads(alias::kArrays), object.payload, key.payload); },
      [&] { return l.b.integer(0); });
  l.hand_over_if(l.is(is_absent, Cond::Eq, 0));
  return l.finish(l.empty_array());
}

bool lower_cast(Lowering& l, const vm::Instr& in) {
  const vm::TypeSet types = vm::cast_types(in);
  const Value value = l.read_typed(in.op1);
  if (!value) return false;
  if (value.is(types)) {
    l.write(in.result, l.take(in.op1, value));
    return true;
  }
  if (types == vm::kLong) return l.finish(to_integer(l, value));
  if (types == vm::kString) return l.finish(to_string(l, value));
  if (types == vm::kArray)
    return value.is(vm::kObject) ? cast_for_key_test(l, in, value) : l.finish(to_array(l, value));
  if (types != vm::kDouble) return false;
  if (value.is(vm::kString))
    return l.finish(l.real(l.call(TJ_HELPER(vm::string_to_double), reads(ir::kNoMemory), value.payload)));
  const Value number = to_number(l, value);
  return number && l.finish(l.real(to_float(l, number)));
}

constexpr std::array kArithmeticRules = std::to_array<Rule>({
    {Opcode::Add, lower_binary},
    {Opcode::Sub, lower_binary},
    {Opcode::Mul, lower_binary},
    {Opcode::Div, lower_binary},
    {Opcode::Mod, lower_binary},
    {Opcode::Pow, lower_binary},
    {Opcode::Sl, lower_binary},
    {Opcode::Sr, lower_binary},
    {Opcode::BwOr, lower_binary},
    {Opcode::BwAnd, lower_binary},
    {Opcode::BwXor, lower_binary},
    {Opcode::BwNot, lower_bitwise_not},
    {Opcode::Cast, lower_cast},
});

}  // namespace

Rules arithmetic_rules() { return kArithmeticRules; }

void guard_divisor(Lowering& l, Ref divisor) { l.guard(l.is(l.b.binary(Op::Add, divisor, 1), Cond::Above, 1)); }

// What happens to a float that no int can hold depends on the version, so the interpreter does it.
Ref truncate(Lowering& l, Ref real) {
  l.guard({Cond::Lt, l.b.unary(Op::FAbs, real), l.b.real(0x1p63)});
  return l.b.unary(Op::FloatToInt, real);
}

Value to_integer(Lowering& l, const Value& value) {
  if (value.is(vm::kString)) {
    const Ref number = l.call(TJ_HELPER(vm::string_to_long), reads(ir::kNoMemory), value.payload);
    l.guard(l.is(number, Cond::Ne, INT64_MIN));
    return l.integer(number);
  }
  const Value number = to_number(l, value);
  if (!number) return {};
  return l.integer(l.choose(
      has_types(l.b, number, vm::kLong), [&] { return number.payload; },
      [&] { return truncate(l, narrowed(l.b, number, vm::kDouble).payload); }));
}

Value compute(Lowering& l, Opcode operation, const Value& left, const Value& right) {
  // Two strings are combined byte by byte.
  const bool is_bitwise = operation == Opcode::BwOr || operation == Opcode::BwAnd || operation == Opcode::BwXor;
  if (operation == Opcode::Concat || (is_bitwise && left.may_be(vm::kString) && right.may_be(vm::kString))) return {};
  const Value x = to_operand(l, left);
  const Value y = to_operand(l, right);
  if (!x || !y) return {};
  if (operation <= Opcode::Div || operation == Opcode::Pow) return number_operation(l, operation, x, y);
  const Ref whole = to_whole_number(l, x);
  return l.integer(bit_operation(l, operation, whole, to_whole_number(l, y)));
}

}  // namespace tj::jit
