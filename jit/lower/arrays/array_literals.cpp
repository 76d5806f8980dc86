// Array literals. A list, and a table whose keys are all constant names, are laid out while compiling.
#include <algorithm>

#include "jit/lower/arrays/arrays.h"
#include "vm/helpers/arrays.h"

namespace tj::jit {
namespace {

using vm::Opcode;
namespace array_at = vm::array_at;
namespace bucket_at = vm::bucket_at;

// Beside a list's temporary: how many elements it has, while it is packed and has room for all.
constexpr int32_t kLiteralCountOffset = 4;
// A larger literal takes too much code, and too much of each exit that would have to build it.
constexpr uint32_t kMostLaidOutElements = 32;

uint32_t capacity_of(const vm::Instr& init) {
  return init.op1.is_used() ? init.extended >> vm::flag::kArraySizeShift : 0;
}

void set_header(Lowering& l, Ref array, int32_t offset, int64_t value) {
  l.b.store(Width::U32, array, offset, l.b.integer(value), alias::kArrayHeaders);
}

struct NamedElements {
  ir::Vector<const vm::String*> names;  // up to that of the opline at hand
  int32_t mask;

  int32_t slot_of(const vm::String* name) const { return static_cast<int32_t>(vm::hash_of(name)) | mask; }
};

std::optional<NamedElements> find_names(Lowering& l) {
  NamedElements table{};
  for (uint32_t index = l.instr().index;; --index) {
    const vm::Instr in = l.code().decode(index);
    if (in.result.number != l.instr().result.number || !in.result.is_temporary()) continue;
    const Value key = in.op2.is_constant() ? l.constant(in.op2.constant) : Value{};
    const vm::String* name = key && !may_be_counted(l.b.graph(), key) ? constant_name(l, key) : nullptr;
    const auto is_same = [name](const vm::String* other) { return vm::view(other) == vm::view(name); };
    if (name == nullptr || table.names.size() == kMostLaidOutElements || std::ranges::any_of(table.names, is_same))
      return std::nullopt;
    table.names.insert(table.names.begin(), name);
    if (in.opcode != Opcode::InitArray) continue;
    if ((in.extended & vm::flag::kArrayNotPacked) == 0 || capacity_of(in) > kMostLaidOutElements ||
        capacity_of(in) < table.names.size())
      return std::nullopt;
    table.mask = -2 * static_cast<int32_t>(std::bit_ceil(std::max(capacity_of(in), array_at::kLeastCapacity)));
    return table;
  }
}

// Adds the last name's bucket, at the head of its chain.
Place add_bucket(Lowering& l, Ref array, const NamedElements& table) {
  const auto number = static_cast<int32_t>(table.names.size() - 1);
  const vm::String* name = table.names.back();
  int32_t next = number - 1;
  while (next >= 0 && table.slot_of(table.names[next]) != table.slot_of(name)) --next;
  const Ref data = l.array_field(array, array_at::kData, Width::I64);
  const int32_t bucket = number * bucket_at::kSize;
  l.b.store(Width::I64, data, bucket + bucket_at::kKey, l.addresses.of(name), alias::kArrayHeaders);
  l.b.store(Width::I64, data, bucket + bucket_at::kNumber, l.b.integer(static_cast<int64_t>(vm::hash_of(name))),
            alias::kArrayHeaders);
  set_header(l, data, bucket + vm::zval_at::kExtra, next);
  set_header(l, data, table.slot_of(name) * 4, number);
  set_header(l, array, array_at::kUsed, number + 1);
  set_header(l, array, array_at::kCount, number + 1);
  return {.base = data, .offset = bucket, .memory = Memory::Elements};
}

// The helpers have set what is stored here. The stores let later reads be folded.
Ref make_list(Lowering& l, uint32_t capacity) {
  if (capacity > kMostLaidOutElements)
    return l.call(TJ_HELPER(vm::new_packed_array), kAllocates, l.b.integer(capacity));
  const Ref array = l.allocate(TJ_HELPER(vm::new_packed_array), -array_at::kData, l.b.integer(capacity));
  set_header(l, array, array_at::kFlags, array_at::kPacked | array_at::kStaticKeys);
  return array;
}

Ref make_table(Lowering& l, uint32_t capacity, const NamedElements& table) {
  const Ref array = l.allocate(TJ_HELPER(vm::new_hash_array), -array_at::kData, l.b.integer(capacity));
  set_header(l, array, array_at::kFlags, array_at::kStaticKeys);
  set_header(l, array, array_at::kMask, table.mask);
  return array;
}

void add_to_literal(Lowering& l, const vm::Instr& in, Place element, const Value& value) {
  l.store(element, l.slots().own(l.take(in.op1, value)));
  l.consume(in.op2);
}

bool lower_literal_element(Lowering& l, const vm::Instr& in) {
  Value key;
  if ((in.extended & vm::flag::kElementByReference) != 0 || !read_key(l, in, key)) return false;
  const Value value = l.read(in.op1);
  if (!value) return false;
  const SlotKey literal = l.slots().here(in.result.number);
  const Ref array = l.slots().find_ssa_var(literal, vm::kArray).payload;
  const Shadow* note = l.slots().find(literal + kLiteralCountOffset);
  const Ref count = note != nullptr ? note->value.payload : Ref{};
  if (const std::optional<NamedElements> table = find_names(l)) {
    add_to_literal(l, in, add_bucket(l, array, *table), value);
  } else if (key) {
    l.slots().forget_between(literal + kLiteralCountOffset, literal + kLiteralCountOffset + 1);
    const Place element{.base = reserve_element(l, array, key), .memory = Memory::Elements};
    // A key may come twice.
    l.guard(l.is(l.b.load(Width::U32, element.base, vm::zval_at::kTag, alias::tags(Memory::Elements)), Cond::NoBits,
                 ir::kCountedTagBits));
    add_to_literal(l, in, element, value);
  } else if (count) {
    add_to_literal(l, in, {.base = packed_element(l, array, count), .memory = Memory::Elements}, value);
    const Ref next = l.b.binary(Op::Add, count, 1);
    set_size(l, array, next, next);
    l.slots().set_word(literal + kLiteralCountOffset, next, Shadow::Kind::Note);
  } else {
    add_to_literal(l, in, append_element(l, array), value);
  }
  return true;
}

bool lower_literal(Lowering& l, const vm::Instr& in) {
  Value key;
  if ((in.extended & vm::flag::kElementByReference) != 0 || !in.result.is_temporary() || !read_key(l, in, key))
    return false;
  const Value value = in.op1.is_used() ? l.read(in.op1) : l.null();
  if (!value) return false;
  const Ref capacity = l.b.integer(capacity_of(in));
  const bool is_hash = in.op1.is_used() && (in.extended & vm::flag::kArrayNotPacked) != 0;
  const bool is_list = in.op1.is_used() && !key && !is_hash;
  const std::optional<NamedElements> table = find_names(l);
  const Ref array = is_list   ? make_list(l, capacity_of(in))
                    : table   ? make_table(l, capacity_of(in), *table)
                    : is_hash ? l.call(TJ_HELPER(vm::new_hash_array), kAllocates, capacity)
                              : l.call(TJ_HELPER(vm::new_array), kAllocates, capacity);
  if (table) {
    add_to_literal(l, in, add_bucket(l, array, *table), value);
  } else if (in.op1.is_used()) {
    const auto by_index = [&] {
      return l.call(TJ_HELPER(vm::first_index), kChangesArray, array, key ? key.payload : l.b.integer(0));
    };
    const auto by_string = [&] { return l.call(TJ_HELPER(vm::first_symbol), kChangesArray, array, key.payload); };
    const Ref element = is_list ? packed_element(l, array, l.b.integer(0))
                        : key   ? l.choose(has_types(l.b, key, vm::kLong), by_index, by_string)
                                : by_index();
    add_to_literal(l, in, {.base = element, .memory = Memory::Elements}, value);
  }
  l.write(in.result, l.counted(array, vm::kCountedArrayTag));
  if (!is_list) return true;
  set_size(l, array, l.b.integer(1), l.b.integer(1));
  l.slots().set_word(l.slots().here(in.result.number) + kLiteralCountOffset, l.b.integer(1), Shadow::Kind::Note);
  return true;
}

bool lower_spread(Lowering& l, const vm::Instr& in) {
  const Value source = l.read_typed(in.op1);
  if (!source.is(vm::kArray)) return false;
  const SlotKey literal = l.slots().here(in.result.number);
  const Ref array = l.slots().find_ssa_var(literal, vm::kArray).payload;
  const Ref spread = l.commit_or_exit(
      [&] { return l.call(TJ_HELPER(vm::spread_array), kChangesArray, array, source.payload); }, ExitKind::Guard);
  l.consume(in.op1);
  l.write(in.result, l.counted(spread, vm::kCountedArrayTag));
  return true;
}

constexpr std::array kArrayLiteralRules = std::to_array<Rule>({
    {Opcode::InitArray, lower_literal, Decline::UnusualElement},
    {Opcode::AddArrayUnpack, lower_spread},
    {Opcode::AddArrayElement, lower_literal_element, Decline::UnusualElement},
});

}  // namespace

Rules array_literal_rules() { return kArrayLiteralRules; }

Value make_list_of(Lowering& l, std::span<const Value> values) {
  const Ref list = make_list(l, values.size());
  int64_t count = 0;
  for (const Value& value : values)
    l.store({.base = packed_element(l, list, l.b.integer(count++)), .memory = Memory::Elements}, value);
  set_size(l, list, l.b.integer(count), l.b.integer(count));
  return l.counted(list, vm::kCountedArrayTag);
}

}  // namespace tj::jit
