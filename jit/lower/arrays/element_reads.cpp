// Reading, testing and counting the elements of arrays.
#include "jit/lower/arrays/arrays.h"
#include "vm/helpers/arrays.h"

namespace tj::jit {
namespace {

using vm::Opcode;

// Where an element is does not depend on what any holds.
constexpr Effects kSearchesArray = reads(alias::kArrayHeaders);

Ref undefined(Lowering& l) { return l.addresses.in_engine(vm::layout().undefined); }

Ref find_index(Lowering& l, Ref array, Ref index, bool may_be_missing) {
  if (l.site().has(Site::kHashArray)) return l.call(TJ_HELPER(vm::find_index), kSearchesArray, array, index);
  const uint32_t kinds = vm::array_at::kPacked | (may_be_missing ? vm::array_at::kUninitialised : 0);
  l.guard(l.is(l.array_field(array, vm::array_at::kFlags), Cond::AnyBits, kinds));
  const Condition is_inside{Cond::Below, index, l.array_field(array, vm::array_at::kUsed)};
  if (may_be_missing) return l.b.select(is_inside, packed_element(l, array, index), undefined(l));
  l.guard(is_inside);
  return packed_element(l, array, index);
}

Value read_element(Lowering& l, const vm::Operand& source, const Value& container, const Value& key, bool quietly) {
  if (container.is(vm::kString)) return read_string_offset(l, container, key, quietly);
  if (container.types == (vm::kString | vm::kArray) && key.is(vm::kLong) && !quietly &&
      !l.site().target.may_be_missing()) {
    const auto read_as = [&](vm::TypeSet type) {
      return read_element(l, source, narrowed(l.b, container, type), key, false);
    };
    return l.choose(
        has_types(l.b, container, vm::kArray), [&] { return read_as(vm::kArray); },
        [&] { return read_as(vm::kString); });
  }
  if (container.is(vm::kObject) && !quietly) {
    const Place element = fixed_array_element(l, container, key);
    const bool is_last_use = source.is_temporary() && container.lender == kOwned;
    return element ? l.load(element, l.site().target, false, is_last_use ? kLentBriefly : kLentByHeap) : Value{};
  }
  if (!container.is(vm::kArray) || !key.is(kKeys)) return {};
  const Seen& seen = l.site().target;
  if (seen.may_be_missing() && !quietly) return {};
  const Place element{.base = find_element(l, container.payload, key, quietly), .memory = Memory::Elements};
  return l.load(element, seen, quietly, l.lender_of_parts(source, container));
}

// Null stands for "", and a bool for 0 or 1.
Value as_key(Lowering& l, const Value& key) {
  const vm::TypeSet convertible = vm::kBool | (vm::layout().takes_null_as_key ? vm::kNull : 0);
  if (key.is(kKeys) || !key.is(kKeys | convertible)) return key;
  const auto convert = [&] {
    return l.choose(
        has_types(l.b, key, vm::kNull),
        [&] {
          return Value{.tag = l.b.integer(static_cast<int64_t>(vm::Type::String)),
                       .payload = l.addresses.in_engine(vm::layout().empty_string),
                       .types = vm::kString};
        },
        [&] { return l.integer(l.b.compare(has_types(l.b, key, vm::kTrue))); });
  };
  return l.choose(
      has_types(l.b, key, kKeys), [&] { return narrowed(l.b, key, kKeys); }, convert);
}

// Gives undefined for a container that has no elements at all.
Value read_element_quietly(Lowering& l, const vm::Instr& in) {
  const Value loose = l.read(in.op1, Lowering::Reading::Quietly);
  const Value container = loose && !in.op1.is_constant() && loose.may_be(l.site().op1.values())
                              ? l.narrow(loose, l.site().op1.values())
                              : loose;
  Value key = container ? l.read_typed(in.op2) : Value{};
  if (key && container.is(vm::kArray)) key = as_key(l, key);
  const Value nothing = l.undefined();
  if (!key || container.is(vm::kUncounted)) return key ? nothing : key;
  if (!container.is(vm::kUncounted | vm::kArray) || !key.is(kKeys))
    return read_element(l, in.op1, container, key, true);
  return l.choose(
      has_types(l.b, container, vm::kArray),
      [&] { return read_element(l, in.op1, narrowed(l.b, container, vm::kArray), key, true); },
      [&] { return nothing; });
}

bool lower_element_read(Lowering& l, const vm::Instr& in) {
  if (in.opcode == Opcode::FetchDimFuncArg && (!in.op2.is_used() || !fetches_argument_by_value(l)))
    return fetches_argument_by_reference(l) && fetch_element_for_writing(l, in);
  const Value container = l.read_typed(in.op1);
  const Value key = container ? l.read_typed(in.op2) : Value{};
  return key && l.finish(read_element(l, in.op1, container, key, false));
}

bool lower_quiet_element_read(Lowering& l, const vm::Instr& in) {
  return l.finish(null_if_undefined(l, read_element_quietly(l, in)));
}

bool lower_element_isset(Lowering& l, const vm::Instr& in) {
  Value value = read_element_quietly(l, in);
  if (value && (in.extended & vm::flag::kIsEmpty) != 0 && l.site().target.direct != 0) {
    value = l.narrow(value, l.site().target.values() | vm::kUndef);
  }
  const std::optional<Condition> test = value ? isset_or_empty(l, in, value) : std::nullopt;
  return test && l.finish(*test);
}

// The container stays for the next target of the list().
bool lower_destructure(Lowering& l, const vm::Instr& in) {
  Value container = l.read_typed(in.op1);
  const Value key = container.is(vm::kArray) ? l.read_typed(in.op2) : Value{};
  if (!key) return false;
  if (in.op1.is_temporary() && container.lender == kOwned) container.lender = l.slots().here(in.op1.number);
  Value element = read_element(l, in.op1, container, key, false);
  if (!element) return false;
  l.consume(in.op2);
  l.write(in.result, element);
  return true;
}

bool lower_key_exists(Lowering& l, const vm::Instr& in) {
  const Value key = l.read_typed(in.op1);
  const Value array = key.is(kKeys) ? l.read_typed(in.op2) : Value{};
  return array.is(vm::kArray) && l.finish(has_element(l, array.payload, key));
}

bool lower_count(Lowering& l, const vm::Instr& in) {
  const Value array = l.read_typed(in.op1);
  return array.is(vm::kArray) && l.finish(l.integer(l.array_field(array.payload, vm::array_at::kCount)));
}

constexpr std::array kElementReadRules = std::to_array<Rule>({
    {Opcode::FetchDimR, lower_element_read, Decline::UnusualElement},
    {Opcode::FetchDimFuncArg, lower_element_read, Decline::UnusualElement},
    {Opcode::FetchDimIs, lower_quiet_element_read, Decline::UnusualElement},
    {Opcode::IssetIsemptyDimObj, lower_element_isset, Decline::UnusualElement},
    {Opcode::FetchListR, lower_destructure, Decline::UnusualElement},
    {Opcode::ArrayKeyExists, lower_key_exists},
    {Opcode::Count, lower_count},
});

}  // namespace

Rules element_read_rules() { return kElementReadRules; }

Value null_if_undefined(Lowering& l, Value value) {
  if (!value.may_be(vm::kUndef)) return value;
  if (value.is(vm::kUndef)) return l.null();
  value.tag = l.b.select(has_types(l.b, value, vm::kUndef), fixed_tag(l.b, vm::kNull), value.tag);
  value.types = (value.types & ~vm::kUndef) | vm::kNull;
  return value;
}

Condition is_packed(Lowering& l, Ref array) {
  return l.is(l.array_field(array, vm::array_at::kFlags), Cond::AnyBits, vm::array_at::kPacked);
}

Ref packed_element(Lowering& l, Ref array, Ref index) {
  const Ref data = l.array_field(array, vm::array_at::kData, Width::I64);
  const Ref element =
      l.b.binary(Op::Add, data, l.b.binary(Op::Shl, index, std::countr_zero<uint32_t>(vm::zval_at::kSize)));
  l.slots().note_element(element, index);
  return element;
}

const vm::String* constant_name(Lowering& l, const Value& key) {
  const vm::String* string = l.constant_string(key);
  if (string == nullptr) return nullptr;
  const std::string_view text = vm::view(string);
  return text.empty() || (text[0] != '-' && (text[0] < '0' || text[0] > '9')) ? string : nullptr;
}

// Looks at the first bucket of the name's chain, which is usually the one. Any array has a hash part to look in.
Ref find_name(Lowering& l, Ref array, const vm::String* name, bool may_be_missing) {
  const Ref data = l.array_field(array, vm::array_at::kData, Width::I64);
  const Ref slot = l.b.binary(Op::Or, l.array_field(array, vm::array_at::kMask, Width::I32),
                              static_cast<int32_t>(vm::hash_of(name)));
  const Ref first =
      l.b.load(Width::I32, l.b.binary(Op::Add, data, l.b.binary(Op::Shl, slot, 2)), 0, alias::kArrayHeaders);
  const auto search_chain = [&] {
    const Ref bucket =
        l.b.binary(Op::Add, data, l.b.binary(Op::Shl, first, std::countr_zero<uint32_t>(vm::bucket_at::kSize)));
    return l.call_if({Cond::Ne, l.array_field(bucket, vm::bucket_at::kKey, Width::I64), l.addresses.of(name)}, bucket,
                     TJ_HELPER(vm::find_name), kSearchesArray, array, l.addresses.of(name));
  };
  if (!may_be_missing) {
    l.guard(l.is(first, Cond::Ge, 0));
    return search_chain();
  }
  return l.choose(l.is(first, Cond::Ge, 0), search_chain, [&] { return undefined(l); });
}

Ref find_element(Lowering& l, Ref array, const Value& key, bool may_be_missing) {
  const auto by_string = [&] {
    if (const vm::String* name = constant_name(l, key)) return find_name(l, array, name, may_be_missing);
    return l.call(TJ_HELPER(vm::find_symbol), kSearchesArray, array, key.payload);
  };
  return l.choose(
      has_types(l.b, key, vm::kLong), [&] { return find_index(l, array, key.payload, may_be_missing); }, by_string);
}

Condition has_element(Lowering& l, Ref array, const Value& key, bool is_any_kind) {
  const auto by_helper = [&] {
    return l.choose(
        has_types(l.b, key, vm::kLong),
        [&] { return l.call(TJ_HELPER(vm::find_index), kSearchesArray, array, key.payload); },
        [&] { return l.call(TJ_HELPER(vm::find_symbol), kSearchesArray, array, key.payload); });
  };
  const Ref element = is_any_kind ? by_helper() : find_element(l, array, key, true);
  return l.is(l.b.load(Width::U32, element, vm::zval_at::kTag, alias::tags(Memory::Elements)), Cond::Ne, 0);
}

}  // namespace tj::jit
