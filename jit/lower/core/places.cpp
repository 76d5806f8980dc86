// Loading from and assigning to variables, elements and properties.
#include "jit/lower/core/lowering.h"

namespace tj::jit {
namespace {

constexpr vm::TypeSet kAnythingStored = vm::kAnyVariable | vm::kIndirect;

// The test for one type costs no more than the test for a plain value, which is needed anyway.
vm::TypeSet types_to_expect(vm::TypeSet seen, bool may_be_missing) {
  const vm::TypeSet missing = may_be_missing ? vm::kUndef : 0;
  const vm::TypeSet present = seen & ~vm::kUndef;
  if (is_one_kind(present) && present != vm::kNull) return present | missing;
  return vm::kAnyValue | (seen & vm::kReference) | missing;
}

Condition is_untyped(Lowering& l, Ref reference) {
  return l.is(l.b.load(Width::I64, reference, vm::reference_at::kTypeSources, alias::kGlobals), Cond::Eq, 0);
}

}  // namespace

Value Lowering::load(const Place& place, const Seen& seen, bool may_be_missing, Lender lender) {
  const Ref tag = b.load(Width::U32, place.base, place.offset + vm::zval_at::kTag, alias::tags(place.memory));
  Value value{.tag = tag, .types = kAnythingStored, .lender = lender};
  const vm::TypeSet wanted = types_to_expect(seen.direct, may_be_missing);
  guard(has_types(b, value, wanted));
  value = narrowed(b, value, wanted);
  if (value.has_payload())
    value.payload = b.load(payload_width(value.types), place.base, place.offset, alias::payloads(place.memory));
  frames.note_payload(value);
  return dereference(value, seen);
}

Value Lowering::content_of(const Place& place) {
  return {.tag = b.load(Width::U32, place.base, place.offset + vm::zval_at::kTag, alias::tags(place.memory)),
          .payload = b.load(Width::I64, place.base, place.offset, alias::payloads(place.memory)),
          .types = vm::kAnyVariable};
}

void Lowering::store(const Place& place, const Value& value) {
  // Compiled code leaves it to the array to report the value, and so may the pass that cancels a release.
  if (place.memory == Memory::Elements && value.may_be(kCollectable) && !vm::layout().array_pop_reports_suspect)
    b.store(Width::U8, addresses.in_engine(vm::layout().has_suspects_in_arrays), 0, b.integer(1), alias::kScratch);
  if (value.has_payload())
    b.store(payload_width(value.types), place.base, place.offset, value.payload, alias::payloads(place.memory));
  if (value.tag != place.content.tag) {
    b.store(Width::U32, place.base, place.offset + vm::zval_at::kTag, value.tag, alias::tags(place.memory));
  }
}

Place Lowering::variable(const vm::Operand& operand) {
  const SlotKey key = frames.here(operand.number);
  if (operand.is_variable()) return {.slot = key};
  if (!site().has(Site::kIndirect) || site().has(Site::kDirect)) return {};
  // What the engine fetched by name may be a CV, whose memory lags. Only another fetch of a part is sure not to be.
  const Shadow* shadow = frames.find(key);
  if (shadow == nullptr || (!shadow->value.is(vm::kIndirect) && shadow->value.types != kAnythingStored)) return {};
  narrow(frames.peek(key), vm::kIndirect);
  const Value pointer = frames.find_ssa_var(key);
  return {.base = pointer.payload, .memory = pointer.memory};
}

Place Lowering::open(Place place, const Seen& seen, Access access) {
  if (!place) return {};
  Value raw{.types = kAnythingStored};
  if (place.slot != 0) {
    raw.types = frames.slot(place.slot).value.types;
  } else {
    raw.tag = b.load(Width::U32, place.base, place.offset + vm::zval_at::kTag, alias::tags(place.memory));
  }
  vm::TypeSet wanted = raw.may_be(seen.direct) ? raw.types & seen.direct : raw.types;
  const bool is_reference = wanted == vm::kReference;
  if (!is_reference && (wanted & (vm::kReference | vm::kIndirect)) != 0)
    return place.slot == 0 && (wanted & vm::kIndirect) == 0 ? open_either(place, raw.tag, seen, access) : Place{};
  if (access == Access::Replace && !is_reference) {
    // What is replaced matters only for whether it has to be released.
    const vm::TypeSet plain =
        raw.types & (vm::kAnyValue | (place.slot != 0 || (wanted & vm::kUndef) != 0 ? vm::kUndef : 0));
    if (plain == raw.types || !is_one_kind(wanted) || wanted == vm::kNull || wanted == vm::kUndef) {
      wanted = plain != raw.types && vm::is_subset(wanted, vm::kUncounted) ? plain & vm::kUncounted : plain;
    }
  }

  if (place.slot != 0) {
    if (wanted != raw.types) narrow(frames.peek(place.slot), wanted);
    place.content =
        access == Access::Replace && !is_reference ? frames.slot(place.slot).value : frames.find_ssa_var(place.slot);
  } else {
    guard(has_types(b, raw, wanted));
    place.content = narrowed(b, raw, wanted);
    if (place.content.has_payload()) {
      place.content.payload = b.load(payload_width(wanted), place.base, place.offset, alias::payloads(place.memory));
    }
    frames.note_payload(place.content);
    place.content.lender = kLentByHeap;
  }
  if (!is_reference) return place;

  const Ref reference = place.content.payload;
  if (access != Access::Modify) guard(is_untyped(*this, reference));
  return open({.base = reference, .offset = vm::reference_at::kValue, .memory = Memory::References}, {seen.referent},
              access);
}

// For a place that has been seen both with and without a reference.
Place Lowering::open_either(const Place& place, Ref tag, const Seen& seen, Access access) {
  // Nothing may turn what a typed reference holds into an array.
  if (access == Access::Modify && (seen.values() & vm::kUncounted) != 0) return {};
  const Condition is_reference{Cond::Eq, tag, fixed_tag(b, vm::kReference)};
  const Ref payload = b.load(Width::I64, place.base, place.offset, alias::payloads(place.memory));
  const Ref address = choose(
      is_reference,
      [&] {
        if (access != Access::Modify) guard(is_untyped(*this, payload));
        return b.binary(Op::Add, payload, vm::reference_at::kValue);
      },
      [&] { return b.binary(Op::Add, place.base, place.offset); });
  return open({.base = address}, {seen.values()}, access);
}

Value Lowering::assign(const Place& place, Value value) {
  commit();
  if (place.slot == 0) {
    value = frames.own(value);
    store(place, value);
    drop_from_heap(place.content);
    value.lender = kLentByHeap;
    value.is_unreported = false;
    return value;
  }
  if (value.lender == place.slot) value = frames.own(value);
  const Value old = frames.vacate(place.slot);
  frames.put(place.slot, value);
  drop(old, true);
  value = frames.slot(place.slot).value;
  if (value.lender == kOwned) value.lender = place.slot;
  return value;
}

void Lowering::replace(const Place& place, const Value& value) {
  if (place.slot != 0) return frames.put(place.slot, value);
  store(place, value);
}

void Lowering::clear(const Place& place, const Value& empty, ExitKind kind) {
  const Value old = content_of(place);
  frames.settle_lent_by(kLentByHeap);
  const ir::SnapshotId exit = exit_before(kind);
  when(is(old.tag, Cond::AnyBits, ir::kCountedTagBits), [&] {
    repeatably([&] { store(place, empty); });
    emit_release(Op::Release, {old, true}, exit);
  });
}

void Lowering::settle_for_change(Place& place) {
  frames.settle_lent_by(kLentByHeap, place.content.types);
  if (place.slot == 0) return;
  frames.settle_lent_by(place.slot);
  frames.settle(frames.slot(place.slot));
  place.content.lender = kOwned;
}

}  // namespace tj::jit
