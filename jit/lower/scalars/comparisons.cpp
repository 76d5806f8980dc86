// Truth, identity, equality, order and type checks.
#include "jit/lower/scalars/scalars.h"
#include "vm/helpers/arrays.h"
#include "vm/helpers/strings.h"

namespace tj::jit {
namespace {

using vm::Opcode;

Condition is_true_of_one_kind(Lowering& l, const Value& value) {
  if (value.is(vm::kLong)) return l.is(value.payload, Cond::Ne, 0);
  if (value.is(vm::kArray)) return l.is(l.array_field(value.payload, vm::array_at::kCount), Cond::Ne, 0);
  if (value.is(vm::kDouble)) {
    l.guard({Cond::Eq, value.payload, value.payload});  // NaN may warn
    return {Cond::Ne, value.payload, l.b.real(0)};
  }
  if (value.is(vm::kString)) {
    // "" and "0" are the strings whose length is at most "the first byte is '0'".
    const Ref is_zero =
        l.b.compare(l.is(l.b.load(Width::U8, value.payload, vm::string_at::kBytes, ir::kNoMemory), Cond::Eq, '0'));
    return {Cond::Above, l.length(value.payload), is_zero};
  }
  if (value.is(vm::kObject)) {
    const Ref handlers = l.b.load(Width::I64, value.payload, vm::object_at::kHandlers, ir::kNoMemory);
    l.guard({Cond::Eq, l.b.load(Width::I64, handlers, vm::layout().handlers_cast, ir::kNoMemory),
             l.addresses.in_engine(vm::layout().standard_cast)});
    return l.always(true);
  }
  return has_types(l.b, value, vm::kTrue);
}

bool is_empty_array(Lowering& l, const Value& value) {
  if (!value.is(vm::kArray)) return false;
  const std::optional<int64_t> address = l.b.graph().int_constant(value.payload);
  return address && vm::element_count(reinterpret_cast<const vm::Array*>(*address)) == 0;
}

// For two values of this type.
Condition are_identical_as(Lowering& l, vm::TypeSet type, const Value& left, const Value& right) {
  const Value x = narrowed(l.b, left, type);
  const Value y = narrowed(l.b, right, type);
  if (type == vm::kString) return strings_are_identical(l, x, y);
  if (type != vm::kArray) return {Cond::Eq, x.payload, y.payload};
  return l.is(l.array_field(is_empty_array(l, y) ? x.payload : y.payload, vm::array_at::kCount), Cond::Eq, 0);
}

// A string that starts like this is no number, so == compares its bytes.
bool is_plain_text(Lowering& l, const Value& value) {
  const vm::String* string = l.constant_string(value);
  if (string == nullptr) return false;
  const std::string_view text = vm::view(string);
  return text.empty() || std::string_view(" \t\n\r\v\f+-.0123456789").find(text[0]) == std::string_view::npos ||
         text.find_first_of("0123456789") == std::string_view::npos;
}

std::optional<Condition> compare_numbers(Lowering& l, Cond cond, const Value& left, const Value& right) {
  if (!left.is(vm::kNumber) || !right.is(vm::kNumber)) return std::nullopt;
  const auto as_floats = [&] {
    const Ref x = to_float(l, left);
    return Condition{cond, x, to_float(l, right)};
  };
  if (left.is(vm::kDouble) || right.is(vm::kDouble)) return as_floats();
  const Condition as_ints{cond, left.payload, right.payload};
  if (left.is(vm::kLong) && right.is(vm::kLong)) return as_ints;
  const Condition both_ints{Cond::Eq, l.b.binary(Op::Or, left.tag, right.tag), fixed_tag(l.b, vm::kLong)};
  return l.is_set(l.choose(
      both_ints, [&] { return l.b.compare(as_ints); }, [&] { return l.b.compare(as_floats()); }));
}

// A float beside a string would be printed, which depends on a setting.
std::optional<Condition> compare_scalars(Lowering& l, Cond cond, const Value& left, const Value& right) {
  constexpr vm::TypeSet kExact = vm::kNull | vm::kBool | vm::kLong | vm::kString;
  if (const std::optional<Condition> test = compare_numbers(l, cond, left, right)) return test;
  if (!left.is(kExact) || !right.is(kExact)) return std::nullopt;
  const Ref first = payload_as(l.b, left, kExact);
  const Ref second = payload_as(l.b, right, kExact);
  return l.is(l.call(TJ_HELPER(vm::compare_values), reads(ir::kNoMemory), left.tag, first, right.tag, second), cond, 0);
}

std::optional<Condition> are_equal(Lowering& l, const Value& left, const Value& right) {
  if (left.is(vm::kString) && right.is(vm::kString)) {
    if (is_plain_text(l, left) || is_plain_text(l, right)) return strings_are_identical(l, left, right);
    if (l.only_byte(left) && l.only_byte(right)) return strings_are_identical(l, left, right);
    return l.is_set(l.call(TJ_HELPER(vm::strings_are_equal), reads(ir::kNoMemory), left.payload, right.payload));
  }
  // Beside a bool anything counts as a bool, and so does all but a string beside null.
  const auto compares_truth = [](const Value& one, const Value& other) {
    if (one.may_be(vm::kBool) && other.may_be(vm::kObject)) return false;  // its own handler compares it
    return one.is(vm::kBool) || (one.is(vm::kNull | vm::kBool) && !other.may_be(vm::kString));
  };
  if (compares_truth(left, right) || compares_truth(right, left)) {
    const std::optional<Condition> x = is_true(l, left);
    const std::optional<Condition> y = is_true(l, right);
    if (!x || !y) return std::nullopt;
    const Ref first = l.b.compare(*x);
    return Condition{Cond::Eq, first, l.b.compare(*y)};
  }
  if (left.is(vm::kArray) && is_empty_array(l, right)) return are_identical(l, left, right);
  if (left.is(vm::kObject) && right.is(vm::kObject) && l.site().has(Site::kEnum) && !l.site().has(Site::kOtherObject)) {
    // The left one's class decides, and an enum's case equals only itself.
    const Ref flags = l.b.load(Width::U32, class_of(l, left), vm::class_at::kFlags, ir::kNoMemory);
    l.guard(l.is(flags, Cond::AnyBits, vm::class_at::kEnum));
    return Condition{Cond::Eq, left.payload, right.payload};
  }
  return compare_scalars(l, Cond::Eq, left, right);
}

bool finish(Lowering& l, std::optional<Condition> test, bool negates = false) {
  return test && l.finish(negates ? l.b.negate(*test) : *test);
}

bool lower_identity(Lowering& l, const vm::Instr& in) {
  // Beside a constant, no other type takes any code.
  const auto reading =
      in.op1.is_constant() || in.op2.is_constant() ? Lowering::Reading::Loosely : Lowering::Reading::Typed;
  const Value left = l.read(in.op1, reading);
  const Value right = left ? l.read(in.op2, reading) : Value{};
  return right && finish(l, are_identical(l, left, right), in.opcode == Opcode::IsNotIdentical);
}

bool lower_equality(Lowering& l, const vm::Instr& in) {
  const Value left = l.read_typed(in.op1);
  const Value right = left ? l.read_typed(in.op2) : Value{};
  return right && finish(l, are_equal(l, left, right), in.opcode == Opcode::IsNotEqual);
}

bool lower_order(Lowering& l, const vm::Instr& in) {
  const Value left = l.read_typed(in.op1);
  const Value right = left ? l.read_typed(in.op2) : Value{};
  const Cond cond = in.opcode == Opcode::IsSmaller ? Cond::Lt : Cond::Le;
  if (left.is(vm::kString) && right.is(vm::kString)) {
    // Two digits compare as numbers just as they do as bytes.
    if (l.only_byte(left) && l.only_byte(right))
      return l.finish(Condition{cond, l.only_byte(left), l.only_byte(right)});
    return l.finish(
        l.is(l.call(TJ_HELPER(vm::compare_strings), reads(ir::kNoMemory), left.payload, right.payload), cond, 0));
  }
  return right && finish(l, compare_scalars(l, cond, left, right));
}

bool lower_spaceship(Lowering& l, const vm::Instr& in) {
  const Value left = l.read_typed(in.op1);
  const Value right = left ? l.read_typed(in.op2) : Value{};
  if (left.is(vm::kString) && right.is(vm::kString))
    return l.finish(
        l.integer(l.call(TJ_HELPER(vm::compare_strings), reads(ir::kNoMemory), left.payload, right.payload)));
  const std::optional<Condition> less = compare_numbers(l, Cond::Lt, left, right);
  if (!less) return false;
  const Ref differs = l.b.compare(l.b.negate(*compare_numbers(l, Cond::Eq, left, right)));
  return l.finish(l.integer(l.b.select(*less, l.b.integer(-1), differs)));
}

bool lower_truth(Lowering& l, const vm::Instr& in) {
  const Value value = l.read_typed(in.op1);
  return value && finish(l, is_true(l, value), in.opcode == Opcode::BoolNot);
}

bool lower_exclusive_or(Lowering& l, const vm::Instr& in) {
  const Value left = l.read_typed(in.op1);
  const Value right = left ? l.read_typed(in.op2) : Value{};
  if (!right) return false;
  const std::optional<Condition> x = is_true(l, left);
  const std::optional<Condition> y = is_true(l, right);
  if (!x || !y) return false;
  const Ref first = l.b.compare(*x);
  return l.finish(Condition{Cond::Ne, first, l.b.compare(*y)});
}

// Each side of a fused check goes on knowing the answer.
bool lower_type_check(Lowering& l, const vm::Instr& in) {
  if (in.extended == vm::kResource) return false;  // a closed one does not count
  const Value value = l.read(in.op1);
  if (!value) return false;
  const Condition test = has_types(l.b, value, in.extended);
  if (in.fused == vm::Instr::Fused::No || !in.op1.is_variable() || l.b.decide(test)) return l.finish(test);
  const bool jumps_if_true = in.fused == vm::Instr::Fused::JumpIfTrue;
  branch_on_types(l, value, jumps_if_true ? ~in.extended : in.extended, in.next, in.target);
  return true;
}

bool lower_isset_variable(Lowering& l, const vm::Instr& in) {
  Value value = l.read(in.op1, Lowering::Reading::Quietly);
  if (value && (in.extended & vm::flag::kIsEmpty) != 0) value = l.narrow(value, l.site().op1.values());
  return value && finish(l, isset_or_empty(l, in, value));
}

// The array is a constant with the values as its keys.
bool lower_in_array(Lowering& l, const vm::Instr& in) {
  const Value needle = l.read_typed(in.op1);
  const Ref table = l.constant(in.op2.constant).payload;
  Ref entry;
  if (needle.is(vm::kString)) {
    entry = l.call(TJ_HELPER(vm::find_string), reads(ir::kNoMemory), table, needle.payload);
  } else if (needle.is(vm::kLong) && in.extended != 0) {
    entry = l.call(TJ_HELPER(vm::find_index), reads(ir::kNoMemory), table, needle.payload);
  }
  return entry && l.finish(l.is(l.b.load(Width::U32, entry, vm::zval_at::kTag, ir::kNoMemory), Cond::Ne, 0));
}

constexpr std::array kComparisonRules = std::to_array<Rule>({
    {Opcode::IsIdentical, lower_identity},
    {Opcode::IsNotIdentical, lower_identity},
    {Opcode::CaseStrict, lower_identity},
    {Opcode::IsEqual, lower_equality},
    {Opcode::IsNotEqual, lower_equality},
    {Opcode::Case, lower_equality},
    {Opcode::IsSmaller, lower_order},
    {Opcode::IsSmallerOrEqual, lower_order},
    {Opcode::Spaceship, lower_spaceship},
    {Opcode::Bool, lower_truth},
    {Opcode::BoolNot, lower_truth},
    {Opcode::BoolXor, lower_exclusive_or},
    {Opcode::TypeCheck, lower_type_check},
    {Opcode::IssetIsemptyCv, lower_isset_variable},
    {Opcode::InArray, lower_in_array},
});

}  // namespace

Rules comparison_rules() { return kComparisonRules; }

std::optional<Condition> is_true(Lowering& l, const Value& value) {
  if (value.may_be(vm::kResource)) return std::nullopt;
  const vm::TypeSet with_payload = value.types & ~vm::kWithoutPayload;
  if (with_payload == 0 || is_one_kind(value.types)) return is_true_of_one_kind(l, value);
  const auto first = static_cast<vm::TypeSet>(with_payload & -with_payload);
  return l.is_set(l.choose(
      has_types(l.b, value, first), [&] { return l.b.compare(is_true_of_one_kind(l, narrowed(l.b, value, first))); },
      [&] { return l.b.compare(*is_true(l, narrowed(l.b, value, ~first))); }));
}

std::optional<Condition> are_identical(Lowering& l, const Value& left, const Value& right) {
  const vm::TypeSet common = left.types & right.types;
  if (common == 0) return l.always(false);
  const vm::TypeSet with_payload = common & ~vm::kWithoutPayload;
  if (with_payload == 0 && (!left.has_payload() || !right.has_payload()))
    return Condition{Cond::Eq, left.tag, right.tag};
  if ((common & vm::kArray) != 0 && !is_empty_array(l, left) && !is_empty_array(l, right)) return std::nullopt;
  if (std::popcount(with_payload) > 2) return std::nullopt;

  if (with_payload == 0) {
    return l.is_set(l.choose(
        has_types(l.b, left, common),
        [&] {
          return l.b.compare({Cond::Eq, left.tag, right.tag});
        },
        [&] { return l.b.integer(0); }));
  }
  const auto type = static_cast<vm::TypeSet>(with_payload & -with_payload);
  if (left.is(type) && right.is(type)) return are_identical_as(l, type, left, right);
  const auto with_left_of_type = [&] {
    return l.choose(
        has_types(l.b, right, type), [&] { return l.b.compare(are_identical_as(l, type, left, right)); },
        [&] { return l.b.integer(0); });
  };
  return l.is_set(l.choose(has_types(l.b, left, type), with_left_of_type,
                           [&] { return l.b.compare(*are_identical(l, narrowed(l.b, left, ~type), right)); }));
}

std::optional<Condition> isset_or_empty(Lowering& l, const vm::Instr& in, const Value& value) {
  if ((in.extended & vm::flag::kIsEmpty) == 0) return has_types(l.b, value, ~(vm::kUndef | vm::kNull));
  const std::optional<Condition> truth = is_true(l, value);
  return truth ? std::optional(l.b.negate(*truth)) : std::nullopt;
}

}  // namespace tj::jit
