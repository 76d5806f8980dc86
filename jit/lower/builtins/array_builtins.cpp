// The built-ins that use an array as a stack, which are lowered for a list that is not shared, and those for its
// cursor.
#include "jit/lower/builtins/builtins.h"
#include "jit/lower/builtins/forms.h"
#include "vm/helpers/collector.h"
#include "vm/helpers/cursors.h"

namespace tj::jit {
namespace {

namespace array_at = vm::array_at;

Ref own_array(Lowering& l, const Value& reference) {
  const Value content =
      l.content_of({.base = reference.payload, .offset = vm::reference_at::kValue, .memory = Memory::References});
  l.slots().settle_lent_by(kLentByHeap, vm::kArray);
  l.guard(l.is(content.tag, Cond::Eq, vm::kCountedArrayTag));
  l.guard(l.is(l.b.load(Width::U32, content.payload, vm::counted_at::kCount, ir::kRefcounts), Cond::Eq, 1));
  return content.payload;
}

struct LastElement {
  Ref position;
  Value value;
};

// Guards that there is one, and that the list has no holes and no foreach by reference.
LastElement last_element(Lowering& l, Ref array) {
  const Ref kind =
      l.b.binary(Op::And, l.array_field(array, array_at::kFlags), array_at::kPacked | array_at::kIterators);
  l.guard(l.is(kind, Cond::Eq, array_at::kPacked));
  const Ref used = l.array_field(array, array_at::kUsed);
  l.guard({Cond::Eq, l.array_field(array, array_at::kCount), used});
  l.guard(l.is_set(used));
  const Ref position = l.b.binary(Op::Sub, used, 1);
  const Place place{.base = packed_element(l, array, position), .memory = Memory::Elements};
  return {position, l.load(place, {static_cast<vm::TypeSet>(l.site().target.direct & ~vm::kReference)}, false)};
}

void set_cursor(Lowering& l, Ref array, Ref position) {
  l.b.store(Width::U32, array, array_at::kCursor, position, alias::kArrayHeaders);
}

Value copy_of_element(Lowering& l, Ref element) {
  Value value = l.content_of({.base = element});
  value.types = vm::kAnyValue;
  value.lender = kLentBriefly;
  return l.slots().own_as_temporary(value);
}

Value move_cursor(Lowering& l, const Value& reference, vm::CursorMove move) {
  l.slots().settle_lent_by(kLentByHeap, vm::kArray);
  const Ref variable = l.b.binary(Op::Add, reference.payload, vm::reference_at::kValue);
  const Effects effects =
      writes(kChangesArray.alias | alias::tags(Memory::References) | alias::payloads(Memory::References));
  const auto helper = [&] {
    return l.call(TJ_HELPER(vm::move_cursor), effects, variable, l.b.integer(static_cast<int64_t>(move)));
  };
  return copy_of_element(l, l.commit_or_exit(helper, ExitKind::Guard));
}

}  // namespace

Value element_at_cursor(Lowering& l, Arguments arguments) {
  const Effects effects = reads(alias::kArrays | alias::tags(Memory::References));
  return copy_of_element(l, l.call(TJ_HELPER(vm::element_at_cursor), effects, arguments[0].payload));
}

Value move_to_next(Lowering& l, Arguments arguments) { return move_cursor(l, arguments[0], vm::CursorMove::Next); }
Value move_to_start(Lowering& l, Arguments arguments) { return move_cursor(l, arguments[0], vm::CursorMove::First); }

Value pop_element(Lowering& l, Arguments arguments) {
  const Ref array = own_array(l, arguments[0]);
  LastElement last = last_element(l, array);
  l.guard({Cond::Eq, l.array_field(array, array_at::kNextIndex, Width::I64), l.array_field(array, array_at::kUsed)});
  // The array's count on the element passes to the result, which may let go of it at any time.
  l.slots().settle_lent_by(kLentByHeap);
  set_size(l, array, last.position, last.position);
  set_cursor(l, array, l.b.integer(0));
  last.value.lender = kOwned;
  last.value.is_unreported = vm::layout().array_pop_reports_suspect && last.value.may_be(kCollectable);
  if (!vm::layout().array_pop_reports_suspect && last.value.may_be(kCollectable)) {
    l.call(TJ_HELPER(vm::report_moved_element), writes(ir::kRefcounts | alias::kScratch), last.value.tag,
           payload_as(l.b, last.value, vm::kAnyValue));
  }
  return last.value;
}

Value move_to_end(Lowering& l, Arguments arguments) {
  const Site& site = l.site();
  if (site.has(Site::kEmptyArray | Site::kHashArray | Site::kSharedArray) || (site.target.direct & vm::kBool) != 0)
    return move_cursor(l, arguments[0], vm::CursorMove::Last);
  const Ref array = own_array(l, arguments[0]);
  const LastElement last = last_element(l, array);
  set_cursor(l, array, last.position);
  return l.slots().own_as_temporary(last.value);
}

Value push_element(Lowering& l, Arguments arguments) {
  const Ref array = own_array(l, arguments[0]);
  const Place element = append_element(l, array);
  Value copy = arguments[1];
  copy.lender = kLentBriefly;
  l.store(element, l.slots().own(copy));
  return l.integer(l.array_field(array, array_at::kCount));
}

}  // namespace tj::jit
