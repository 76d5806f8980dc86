// Writing, appending and removing the elements of arrays, and array literals.
//
// Separating an array, making one for null, and adding a null element can all be done twice. So a guard that exits to
// before the opline may still follow them. Appending cannot.
#include "jit/lower/rules.h"
#include "vm/helpers/arrays.h"

namespace tj::jit {
namespace {

using vm::Opcode;
using Access = Lowering::Access;

constexpr vm::TypeSet kKeys = vm::kLong | vm::kString;
constexpr Effects kChangesArray = writes(alias::kArrays | ir::kRefcounts);
// Beside a literal's temporary: how many elements it has, while it is packed and has room for all.
constexpr int32_t kLiteralCountOffset = 4;

Ref declinable(Lowering& l, Ref result) {
  l.exit_if(l.is(result, Cond::Eq, 0));
  return result;
}

// The container's array, which nothing else shares.
Ref writable_array(Lowering& l, const vm::Instr& in, bool makes_one) {
  Place place = l.open(l.variable(in.op1), l.site().op1, Access::Modify);
  const Value& old = place.content;
  const vm::TypeSet allowed =
      makes_one && place.memory != Memory::References ? vm::kArray | vm::kNull | vm::kUndef : vm::kArray;
  if (!old.is(allowed)) return {};
  l.settle_for_change(place);
  // An immutable array's count is always 2.
  const auto is_unshared = [&] {
    return l.is(l.b.load(Width::U32, old.payload, vm::counted_at::kCount, ir::kRefcounts), Cond::Eq, 1);
  };
  if (old.is(vm::kArray) && !l.site().has(Site::kSharedArray)) {
    l.guard(is_unshared());
    return old.payload;
  }
  const auto install = [&](Ref array) {
    if (place.slot == 0) l.replace(place, l.counted(array, vm::kCountedArrayTag));
    return array;
  };
  const auto separate = [&] {
    return install(declinable(l, l.call(TJ_HELPER(vm::separate_array), kAllocates, old.payload)));
  };
  const Ref array = l.choose(
      has_types(l.b, old, vm::kArray),
      [&] {
        return l.choose(
            is_unshared(), [&] { return old.payload; }, separate, Rare::Else);
      },
      [&] { return install(l.call(TJ_HELPER(vm::new_array), kAllocates, l.b.integer(0))); }, Rare::Else);
  if (place.slot != 0) l.replace(place, l.counted(array, vm::kCountedArrayTag));
  return array;
}

Ref reserve(Lowering& l, Ref array, const Value& key) {
  const auto by_string = [&] {
    if (constant_name(l, key) != nullptr) return l.call(TJ_HELPER(vm::reserve_name), kChangesArray, array, key.payload);
    return l.call(TJ_HELPER(vm::reserve_symbol), kChangesArray, array, key.payload);
  };
  const auto by_index = [&] { return l.call(TJ_HELPER(vm::reserve_index), kChangesArray, array, key.payload); };
  return declinable(l, l.choose(has_types(l.b, key, vm::kLong), by_index, by_string));
}

// An element to write, and what it has been seen to hold once it exists.
std::pair<Place, Seen> element_to_write(Lowering& l, Ref array, const Value& key) {
  Seen seen = l.site().target;
  if (!seen.may_be_missing() && seen.direct != 0)
    return {{.base = find_element(l, array, key, false), .memory = Memory::Elements}, seen};
  const bool is_often_there = (seen.direct & ~vm::kUndef) != 0 && key.is(vm::kString);
  seen.direct = (seen.direct & ~vm::kUndef) | vm::kNull;
  if (!is_often_there) return {{.base = reserve(l, array, key), .memory = Memory::Elements}, seen};
  // This look-up is usually one that an isset() or a ?? has just made.
  const Ref found = find_element(l, array, key, true);
  const Condition is_there =
      l.is(l.b.load(Width::U32, found, vm::zval_at::kTag, alias::tags(Memory::Elements)), Cond::Ne, 0);
  return {{.base = l.choose(
               is_there, [&] { return found; }, [&] { return reserve(l, array, key); }),
           .memory = Memory::Elements},
          seen};
}

void set_size(Lowering& l, Ref array, Ref used, Ref count) {
  l.b.store(Width::U32, array, vm::array_at::kUsed, used, alias::kArrayHeaders);
  l.b.store(Width::U32, array, vm::array_at::kCount, count, alias::kArrayHeaders);
  l.b.store(Width::I64, array, vm::array_at::kNextIndex, used, alias::kArrayHeaders);
}

// A new last element, which holds anything until it is stored to.
Place append(Lowering& l, Ref array) {
  const Ref used = l.array_field(array, vm::array_at::kUsed);
  const auto by_engine = [&] { return declinable(l, l.call(TJ_HELPER(vm::reserve_next), kChangesArray, array)); };
  if (l.site().has(Site::kHashArray)) return {.base = by_engine(), .memory = Memory::Elements};
  // The room is 0 unless the array is packed and its next index is its end.
  const Condition is_dense{Cond::Eq, l.array_field(array, vm::array_at::kNextIndex, Width::I64), used};
  const Ref capacity = l.b.select(is_packed(l, array), l.array_field(array, vm::array_at::kCapacity), l.b.integer(0));
  const Ref element = l.choose(
      {Cond::Below, used, l.b.select(is_dense, capacity, l.b.integer(0))},
      [&] {
        const Ref last = packed_element(l, array, used);
        const Ref count = l.b.binary(Op::Add, l.array_field(array, vm::array_at::kCount), 1);
        set_size(l, array, l.b.binary(Op::Add, used, 1), count);
        return last;
      },
      by_engine, Rare::Else);
  return {.base = element, .memory = Memory::Elements};
}

// Reads the key, if there is one. Gives false if it is of a type that the engine has to convert.
bool read_key(Lowering& l, const vm::Instr& in, Value& key) {
  if (in.op2.is_used()) key = l.read_typed(in.op2);
  return !in.op2.is_used() || key.is(kKeys);
}

bool lower_assign(Lowering& l, const vm::Instr& in) {
  Value key;
  if (!read_key(l, in, key) || l.site().op1.values() == vm::kString) return false;
  if (l.site().has(Site::kFixedArray)) return assign_fixed_array_element(l, in, key);
  const Ref array = writable_array(l, in, true);
  const Value value = array ? l.read(in.data) : Value{};
  if (!value) return false;
  if (!key) return assign_operand(l, append(l, array), in.data, value);
  const auto [element, seen] = element_to_write(l, array, key);
  return assign_operand(l, l.open(element, seen, Access::Replace), in.data, value);
}

bool lower_compound_assign(Lowering& l, const vm::Instr& in) {
  Value key;
  if (!read_key(l, in, key) || !key || l.site().target.may_be_missing()) return false;
  const Ref array = writable_array(l, in, false);
  if (!array) return false;
  const Place element{.base = find_element(l, array, key, false), .memory = Memory::Elements};
  return update(l, l.open(element, l.site().target, Access::Update), in.data);
}

bool lower_fetch_for_writing(Lowering& l, const vm::Instr& in) {
  const bool creates = in.opcode == Opcode::FetchDimW;
  Value key;
  if (!read_key(l, in, key) || (!creates && (!key || l.site().target.may_be_missing()))) return false;
  // An object's element can be written into only if it is an object, which is passed on as it is.
  if (l.site().has(Site::kFixedArray)) {
    const Place element =
        l.site().target.direct == vm::kObject ? fixed_array_element(l, read_container(l, in), key) : Place{};
    return element && l.finish(l.load(element, l.site().target, false));
  }
  const Ref array = writable_array(l, in, creates);
  if (!array) return false;
  Place element;
  if (!key) {
    element = append(l, array);
    l.store(element, l.null());
  } else {
    element = creates ? element_to_write(l, array, key).first
                      : Place{.base = find_element(l, array, key, false), .memory = Memory::Elements};
    l.guard(l.is(l.b.load(Width::U32, element.base, vm::zval_at::kTag, alias::tags(Memory::Elements)), Cond::Ne, 0));
  }
  return l.finish(indirect(l, element));
}

bool lower_unset(Lowering& l, const vm::Instr& in) {
  Value key;
  const Ref array = read_key(l, in, key) ? writable_array(l, in, false) : Ref{};
  if (!array) return false;
  l.frames.settle_lent_by(kLentByHeap, vm::kString);  // the key goes with the element
  const Ref element = find_element(l, array, key, true);
  const Value old{.tag = l.b.load(Width::U32, element, vm::zval_at::kTag, alias::tags(Memory::Elements)),
                  .payload = l.b.load(Width::I64, element, 0, alias::payloads(Memory::Elements)),
                  .types = vm::kAnyVariable};
  l.when(l.is(old.tag, Cond::Ne, 0), [&] { l.call(TJ_HELPER(vm::remove_element), kChangesArray, array, element); });
  l.drop_from_heap(old);
  l.consume(in.op2);
  l.consume(in.op1);
  return true;
}

void add_to_literal(Lowering& l, const vm::Instr& in, Place element, const Value& value) {
  l.store(element, l.frames.own(l.take(in.op1, value)));
  l.consume(in.op2);
}

bool lower_literal_element(Lowering& l, const vm::Instr& in) {
  Value key;
  if ((in.extended & vm::flag::kElementByReference) != 0 || !read_key(l, in, key)) return false;
  const Value value = l.read(in.op1);
  if (!value) return false;
  const SlotKey literal = l.frames.here(in.result.number);
  const Ref array = l.frames.find_ssa_var(literal, vm::kArray).payload;
  const Cell* note = l.frames.find(literal + kLiteralCountOffset);
  const Ref count = note != nullptr ? note->value.payload : Ref{};
  if (key) {
    l.frames.environment().erase(literal + kLiteralCountOffset, literal + kLiteralCountOffset + 1);
    const Place element{.base = reserve(l, array, key), .memory = Memory::Elements};
    // A key may come twice.
    l.guard(l.is(l.b.load(Width::U32, element.base, vm::zval_at::kTag, alias::tags(Memory::Elements)), Cond::NoBits,
                 ir::kCountedTagBits));
    add_to_literal(l, in, element, value);
  } else if (count) {
    add_to_literal(l, in, {.base = packed_element(l, array, count), .memory = Memory::Elements}, value);
    const Ref next = l.b.binary(Op::Add, count, 1);
    set_size(l, array, next, next);
    l.frames.set_word(literal + kLiteralCountOffset, next, Cell::Kind::Note);
  } else {
    add_to_literal(l, in, append(l, array), value);
  }
  return true;
}

bool lower_literal(Lowering& l, const vm::Instr& in) {
  Value key;
  if ((in.extended & vm::flag::kElementByReference) != 0 || !in.result.is_temporary() || !read_key(l, in, key))
    return false;
  const Value value = in.op1.is_used() ? l.read(in.op1) : l.null();
  if (!value) return false;
  const Ref capacity = l.b.integer(in.op1.is_used() ? in.extended >> vm::flag::kArraySizeShift : 0);
  const bool is_hash = in.op1.is_used() && (in.extended & vm::flag::kArrayNotPacked) != 0;
  const bool is_list = in.op1.is_used() && !key && !is_hash;
  const Ref array = is_list   ? l.call(TJ_HELPER(vm::new_packed_array), kAllocates, capacity)
                    : is_hash ? l.call(TJ_HELPER(vm::new_hash_array), kAllocates, capacity)
                              : l.call(TJ_HELPER(vm::new_array), kAllocates, capacity);
  if (in.op1.is_used()) {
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
  l.frames.set_word(l.frames.here(in.result.number) + kLiteralCountOffset, l.b.integer(1), Cell::Kind::Note);
  return true;
}

bool lower_spread(Lowering& l, const vm::Instr& in) {
  const Value source = l.read_typed(in.op1);
  if (!source.is(vm::kArray)) return false;
  const SlotKey literal = l.frames.here(in.result.number);
  const Ref array = l.frames.find_ssa_var(literal, vm::kArray).payload;
  const Ref spread = l.call(TJ_HELPER(vm::spread_array), kChangesArray, array, source.payload);
  l.exit_if(l.is(spread, Cond::Eq, 0), ExitKind::Guard);
  l.consume(in.op1);
  l.write(in.result, l.counted(spread, vm::kCountedArrayTag));
  return true;
}

constexpr std::array kRules = std::to_array<RuleEntry>({
    {Opcode::AssignDim, lower_assign},
    {Opcode::AssignDimOp, lower_compound_assign},
    {Opcode::FetchDimW, lower_fetch_for_writing},
    {Opcode::FetchDimRw, lower_fetch_for_writing},
    {Opcode::FetchDimUnset, lower_fetch_for_writing},
    {Opcode::UnsetDim, lower_unset},
    {Opcode::InitArray, lower_literal},
    {Opcode::AddArrayUnpack, lower_spread},
    {Opcode::AddArrayElement, lower_literal_element},
});

}  // namespace

Rules element_write_rules() { return kRules; }

}  // namespace tj::jit
