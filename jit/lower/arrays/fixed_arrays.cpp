// The elements of SplFixedArray.
#include "vm/helpers/fixed_arrays.h"

#include "jit/lower/arrays/arrays.h"

namespace tj::jit {

Place fixed_array_element(Lowering& l, const Value& object, const Value& index) {
  const vm::Class* type = object.is(vm::kObject) && index.is(vm::kLong) && l.site().has(Site::kFixedArray)
                              ? expect_class(l, object)
                              : nullptr;
  if (type == nullptr || !vm::is_fixed_array(type) || vm::fixed_array_offset() == 0) return {};
  const auto field = [&](int32_t offset) {
    return l.array_field(object.payload, vm::fixed_array_offset() + offset, Width::I64);
  };
  l.guard({Cond::Below, index.payload, field(vm::fixed_array_at::kSize)});
  const Ref elements = field(vm::fixed_array_at::kElements);
  return {.base = l.b.binary(Op::Add, elements,
                             l.b.binary(Op::Shl, index.payload, std::countr_zero<uint32_t>(vm::zval_at::kSize))),
          .memory = Memory::Elements};
}

bool assign_fixed_array_element(Lowering& l, const vm::Instr& in, const Value& index) {
  const Value object = read_container(l, in);
  const Place element = fixed_array_element(l, object, index);
  const Value value = element && !in.result.is_slot() ? l.read(in.data) : Value{};
  if (!value || !vm::is_subset(l.site().target.direct, vm::kUncounted)) return false;
  l.guard(l.is(l.b.load(Width::U32, element.base, vm::zval_at::kTag, alias::tags(element.memory)), Cond::NoBits,
               ir::kCountedTagBits));
  const Ref is_changed =
      l.b.load(Width::U8, object.payload, vm::fixed_array_offset() + vm::fixed_array_at::kIsChanged, alias::kScratch);
  l.call_if(l.is(is_changed, Cond::Eq, 0), {}, TJ_HELPER(vm::mark_fixed_array_changed), writes(alias::kScratch),
            object.payload, index.payload, element.base);
  l.store(element, l.slots().own(l.take(in.data, value)));
  l.consume(in.op2);
  l.consume(in.op1);
  return true;
}

}  // namespace tj::jit
