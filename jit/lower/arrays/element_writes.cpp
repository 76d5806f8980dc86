// Writing, appending and removing the elements of arrays.
//
// Separating an array, making one for null, and adding a null element can all be done twice. So a guard that exits to
// before the opline may still follow them. Appending cannot.
#include "jit/lower/arrays/arrays.h"
#include "vm/helpers/arrays.h"

namespace tj::jit {
namespace {

using vm::Opcode;
using Access = Lowering::Access;

// A helper that gives null has done nothing.
template <typename Helper>
Ref or_exit(Lowering& l, Helper helper) {
  const Ref result = l.repeatably(helper);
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
    if (place.slot == 0) l.repeatably([&] { l.replace(place, l.counted(array, vm::kCountedArrayTag)); });
    return array;
  };
  const auto separate = [&] {
    return install(or_exit(l, [&] { return l.call(TJ_HELPER(vm::separate_array), kAllocates, old.payload); }));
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

// How many elements fit: 0 unless the array is packed and its next index is its end.
Ref room_of_list(Lowering& l, Ref array, Ref used) {
  const Condition is_dense{Cond::Eq, l.array_field(array, vm::array_at::kNextIndex, Width::I64), used};
  const Ref capacity = l.b.select(is_packed(l, array), l.array_field(array, vm::array_at::kCapacity), l.b.integer(0));
  return l.b.select(is_dense, capacity, l.b.integer(0));
}

Ref extend_list(Lowering& l, Ref array, Ref used) {
  const Ref last = packed_element(l, array, used);
  const Ref count = l.b.binary(Op::Add, l.array_field(array, vm::array_at::kCount), 1);
  set_size(l, array, l.b.binary(Op::Add, used, 1), count);
  return last;
}

// Lists are often filled by index.
Ref reserve_in_list(Lowering& l, Ref array, const Value& key) {
  const Ref used = l.array_field(array, vm::array_at::kUsed);
  const Ref room = l.b.select({Cond::Eq, key.payload, used}, room_of_list(l, array, used), l.b.integer(0));
  const auto extend = [&] {
    const Ref last = extend_list(l, array, used);
    l.store({.base = last, .memory = Memory::Elements}, l.null());
    return last;
  };
  return l.choose(
      {Cond::Below, used, room}, [&] { return l.repeatably(extend); }, [&] { return reserve_element(l, array, key); });
}

// An element to write, and what it has been seen to hold once it exists.
std::pair<Place, Seen> element_to_write(Lowering& l, Ref array, const Value& key) {
  Seen seen = l.site().target;
  if (!seen.may_be_missing() && seen.direct != 0)
    return {{.base = find_element(l, array, key, false), .memory = Memory::Elements}, seen};
  const bool is_often_there = (seen.direct & ~vm::kUndef) != 0 && key.is(vm::kString);
  seen.direct = (seen.direct & ~vm::kUndef) | vm::kNull;
  if (key.is(vm::kLong) && l.site().has(Site::kPackedArray) && !l.site().has(Site::kHashArray))
    return {{.base = reserve_in_list(l, array, key), .memory = Memory::Elements}, seen};
  if (!is_often_there) return {{.base = reserve_element(l, array, key), .memory = Memory::Elements}, seen};
  // This look-up is usually one that an isset() or a ?? has just made.
  const Ref found = find_element(l, array, key, true);
  const Condition is_there =
      l.is(l.b.load(Width::U32, found, vm::zval_at::kTag, alias::tags(Memory::Elements)), Cond::Ne, 0);
  return {{.base = l.choose(
               is_there, [&] { return found; }, [&] { return reserve_element(l, array, key); }),
           .memory = Memory::Elements},
          seen};
}

bool lower_element_assign(Lowering& l, const vm::Instr& in) {
  Value key;
  if (!read_key(l, in, key)) return false;
  if (l.site().op1.values() == vm::kString) return assign_string_offset(l, in, key);
  if (l.site().has(Site::kFixedArray)) return assign_fixed_array_element(l, in, key);
  const Ref array = writable_array(l, in, true);
  const Value value = array ? l.read(in.data) : Value{};
  if (!value) return false;
  if (!key) return assign_operand(l, append_element(l, array), in.data, value);
  const auto [element, seen] = element_to_write(l, array, key);
  return assign_operand(l, l.open(element, seen, Access::Replace), in.data, value);
}

bool lower_compound_element_assign(Lowering& l, const vm::Instr& in) {
  Value key;
  if (!read_key(l, in, key) || !key || l.site().target.may_be_missing()) return false;
  const Ref array = writable_array(l, in, false);
  if (!array) return false;
  const Place element{.base = find_element(l, array, key, false), .memory = Memory::Elements};
  return update(l, l.open(element, l.site().target, Access::Update), in.data);
}

bool lower_element_unset(Lowering& l, const vm::Instr& in) {
  Value key;
  const Ref array = read_key(l, in, key) ? writable_array(l, in, false) : Ref{};
  if (!array) return false;
  l.slots().settle_lent_by(kLentByHeap, vm::kString);  // the key goes with the element
  const Ref element = find_element(l, array, key, true);
  const Value old = l.content_of({.base = element, .memory = Memory::Elements});
  l.when(l.is(old.tag, Cond::Ne, 0), [&] { l.call(TJ_HELPER(vm::remove_element), kChangesArray, array, element); });
  l.drop_from_heap(old);
  l.consume(in.op2);
  l.consume(in.op1);
  return true;
}

constexpr std::array kElementWriteRules = std::to_array<Rule>({
    {Opcode::AssignDim, lower_element_assign, Decline::UnusualElement},
    {Opcode::AssignDimOp, lower_compound_element_assign, Decline::UnusualElement},
    {Opcode::FetchDimW, fetch_element_for_writing, Decline::UnusualElement},
    {Opcode::FetchDimRw, fetch_element_for_writing, Decline::UnusualElement},
    {Opcode::FetchDimUnset, fetch_element_for_writing, Decline::UnusualElement},
    {Opcode::UnsetDim, lower_element_unset, Decline::UnusualElement},
});

}  // namespace

Rules element_write_rules() { return kElementWriteRules; }

bool fetch_element_for_writing(Lowering& l, const vm::Instr& in) {
  const bool creates = in.opcode == Opcode::FetchDimW || in.opcode == Opcode::FetchDimFuncArg;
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
    element = append_element(l, array);
    l.store(element, l.null());
  } else {
    element = creates ? element_to_write(l, array, key).first
                      : Place{.base = find_element(l, array, key, false), .memory = Memory::Elements};
    l.guard(l.is(l.b.load(Width::U32, element.base, vm::zval_at::kTag, alias::tags(Memory::Elements)), Cond::Ne, 0));
  }
  return l.finish(indirect(l, element));
}

Ref reserve_element(Lowering& l, Ref array, const Value& key) {
  const auto by_string = [&] {
    if (constant_name(l, key) != nullptr) return l.call(TJ_HELPER(vm::reserve_name), kChangesArray, array, key.payload);
    return l.call(TJ_HELPER(vm::reserve_symbol), kChangesArray, array, key.payload);
  };
  const auto by_index = [&] { return l.call(TJ_HELPER(vm::reserve_index), kChangesArray, array, key.payload); };
  return or_exit(l, [&] { return l.choose(has_types(l.b, key, vm::kLong), by_index, by_string); });
}

void set_size(Lowering& l, Ref array, Ref used, Ref count) {
  l.b.store(Width::U32, array, vm::array_at::kUsed, used, alias::kArrayHeaders);
  l.b.store(Width::U32, array, vm::array_at::kCount, count, alias::kArrayHeaders);
  l.b.store(Width::I64, array, vm::array_at::kNextIndex, used, alias::kArrayHeaders);
}

Place append_element(Lowering& l, Ref array) {
  const Ref used = l.array_field(array, vm::array_at::kUsed);
  const auto by_engine = [&] {
    return l.commit_or_exit([&] { return l.call(TJ_HELPER(vm::reserve_next), kChangesArray, array); });
  };
  if (l.site().has(Site::kHashArray)) return {.base = by_engine(), .memory = Memory::Elements};
  const Ref element = l.choose(
      {Cond::Below, used, room_of_list(l, array, used)}, [&] { return extend_list(l, array, used); }, by_engine,
      Rare::Else);
  return {.base = element, .memory = Memory::Elements};
}

bool read_key(Lowering& l, const vm::Instr& in, Value& key) {
  if (in.op2.is_used()) key = l.read_typed(in.op2);
  return !in.op2.is_used() || key.is(kKeys);
}

}  // namespace tj::jit
