// foreach over an array. By value, its temporary holds the array, and beside the tag the position. By reference, it
// holds a reference to the array, and the number of an entry in the engine's table of positions.
#include "jit/lower/arrays/arrays.h"
#include "vm/helpers/arrays.h"

namespace tj::jit {
namespace {

using vm::Opcode;

bool lower_reset(Lowering& l, const vm::Instr& in) {
  const Value array = l.read_typed(in.op1);
  if (!array.is(vm::kArray)) return false;
  l.write(in.result, l.take(in.op1, array));
  l.slots().set_word(l.slots().here(in.result.number) + vm::zval_at::kExtra, l.b.integer(0), Shadow::Kind::Half);
  return true;
}

Ref element_address(Lowering& l, Ref array, Ref position) {
  const bool sees_hashes = l.site().has(Site::kHashArray);
  if (!sees_hashes) {
    l.guard(is_packed(l, array));
    return packed_element(l, array, position);
  }
  Ref shift = l.b.integer(std::countr_zero<uint32_t>(vm::bucket_at::kSize));
  if (l.site().has(Site::kPackedArray)) {
    shift = l.b.select(is_packed(l, array), l.b.integer(std::countr_zero<uint32_t>(vm::zval_at::kSize)), shift);
  } else {
    l.guard(l.b.negate(is_packed(l, array)));
  }
  const Ref data = l.array_field(array, vm::array_at::kData, Width::I64);
  return l.b.binary(Op::Add, data, l.b.binary(Op::Shl, position, shift));
}

Value key_of_element(Lowering& l, Ref array, Ref element, Ref position, Lender iterator) {
  const Site& site = l.site();
  if (!site.has(Site::kHashArray)) return l.integer(position);
  const auto from_bucket = [&] {
    const Ref name = l.array_field(element, vm::bucket_at::kKey, Width::I64);
    const auto number = [&] { return l.integer(l.array_field(element, vm::bucket_at::kNumber, Width::I64)); };
    const auto string = [&] { return l.string(name, iterator); };
    if (site.has(Site::kNumberKey) && site.has(Site::kStringKey)) return l.choose(l.is_set(name), string, number);
    l.guard(l.is(name, site.has(Site::kStringKey) ? Cond::Ne : Cond::Eq, 0));
    return site.has(Site::kStringKey) ? string() : number();
  };
  if (!site.has(Site::kPackedArray)) return from_bucket();
  return l.choose(
      is_packed(l, array), [&] { return l.integer(position); }, from_bucket);
}

// The position is at an element.
void fetch(Lowering& l, const vm::Instr& in, Ref array, Ref position, const Place& variable) {
  const SlotKey iterator = l.slots().here(in.op1.number);
  const Ref element = element_address(l, array, position);
  const Value value = l.load({.base = element, .memory = Memory::Elements}, l.site().target, false, iterator);
  const Value key = in.result.is_slot() ? key_of_element(l, array, element, position, iterator) : Value{};
  l.slots().set_word(iterator + vm::zval_at::kExtra, l.b.binary(Op::Add, position, 1), Shadow::Kind::Half);
  if (variable) {
    l.assign(variable, value);
  } else {
    l.write(in.op2, value);
  }
  if (key) l.write(in.result, key);
  l.go_to(in.next);
}

// Ends the path. `fetch_at` gets the position of the next element.
template <typename Fetch>
void fetch_or_end(Lowering& l, const vm::Instr& in, Ref array, Ref position, Fetch fetch_at) {
  const Ref used = l.array_field(array, vm::array_at::kUsed);
  if (l.site().target.may_be_missing()) {
    const auto skip = [&] { return l.call(TJ_HELPER(vm::skip_holes), reads(alias::kArrays), array, position); };
    position = l.choose(
        {Cond::Eq, l.array_field(array, vm::array_at::kCount), used}, [&] { return position; }, skip);
  }
  const Condition has_more{Cond::Below, position, used};
  if (!l.is_reachable(in.next) || l.site().target.direct == 0) {
    l.guard(l.b.negate(has_more));
    return l.go_to(in.target);
  }
  Lowering::Fork at_end = l.fork(has_more);
  fetch_at(position);
  l.resume(std::move(at_end));
  l.go_to(in.target);
}

bool lower_fetch(Lowering& l, const vm::Instr& in) {
  const Site& site = l.site();
  // A temporary gets a reference as it is.
  if (!in.op2.is_variable() && (site.target.direct & vm::kReference) != 0) return false;
  const Value iterated = l.read_typed(in.op1);
  if (!iterated.is(vm::kArray)) return false;
  const Place variable =
      in.op2.is_variable() ? l.open(l.variable(in.op2), site.op2, Lowering::Access::Replace) : Place{};
  if (in.op2.is_variable() && !variable) return false;

  const Ref position = l.slots().word(l.slots().here(in.op1.number) + vm::zval_at::kExtra, Shadow::Kind::Half);
  fetch_or_end(l, in, iterated.payload, position, [&](Ref next) { fetch(l, in, iterated.payload, next, variable); });
  return true;
}

bool lower_fetch_reference(Lowering& l, const vm::Instr& in) {
  namespace iterator_at = vm::array_iterator_at;
  if (l.site().op1.direct != vm::kReference || l.site().op1.referent != vm::kArray) return false;
  const SlotKey temporary = l.slots().here(in.op1.number);
  const Place subject = l.open({.slot = temporary}, l.site().op1, Lowering::Access::Modify);
  if (!subject.content.is(vm::kArray)) return false;
  const Ref array = subject.content.payload;
  l.slots().settle_lent_by(kLentByHeap, vm::kArray);
  const Ref table =
      l.b.load(Width::I64, l.addresses.in_engine(vm::layout().globals), vm::layout().array_iterators, alias::kGlobals);
  const Ref number = l.slots().word(temporary + vm::zval_at::kExtra, Shadow::Kind::Half);
  const Ref iterator = l.b.binary(Op::Add, table, l.b.binary(Op::Mul, number, iterator_at::kSize));
  // The engine finds its place again in an array that has been copied or replaced.
  l.guard({Cond::Eq, l.array_field(iterator, iterator_at::kArray, Width::I64), array});
  l.guard(l.is(l.b.load(Width::U32, array, vm::counted_at::kCount, ir::kRefcounts), Cond::Eq, 1));
  fetch_or_end(l, in, array, l.array_field(iterator, iterator_at::kPosition), [&](Ref position) {
    const Place element{.base = element_address(l, array, position), .memory = Memory::Elements};
    l.guard(has_types(l.b, l.content_of(element), ~vm::kUndef));
    const Value key = in.result.is_slot() ? key_of_element(l, array, element.base, position, kLentBriefly) : Value{};
    l.b.store(Width::U32, iterator, iterator_at::kPosition, l.b.binary(Op::Add, position, 1), alias::kArrayHeaders);
    if (key) l.write(in.result, key);
    const Value reference = reference_to(l, element, {});
    if (in.op2.is_variable()) {
      l.assign({.slot = l.slots().here(in.op2.number)}, reference);
    } else {
      l.write(in.op2, reference);
    }
    l.go_to(in.next);
  });
  return true;
}

bool lower_foreach_free(Lowering& l, const vm::Instr& in) {
  if (!l.read_typed(in.op1).is(vm::kArray)) return false;
  l.consume(in.op1);
  return true;
}

constexpr std::array kIterationRules = std::to_array<Rule>({
    {Opcode::FeResetR, lower_reset},
    {Opcode::FeFetchR, lower_fetch},
    {Opcode::FeFetchRw, lower_fetch_reference, Decline::Reference},
    {Opcode::FeFree, lower_foreach_free},
});

}  // namespace

Rules iteration_rules() { return kIterationRules; }

}  // namespace tj::jit
