// `new`: making the object, and beginning the call of its constructor.
#include <algorithm>

#include "jit/lower/calls/calls.h"
#include "vm/helpers/objects.h"

namespace tj::jit {
namespace {

using vm::Opcode;

// A few default properties are stored inline, where the constructor's stores can replace them.
Ref instantiate(CallLowering& l, const vm::Class* type, const vm::Instantiation& how) {
  if (how.property_count > vm::kMostAllocatedProperties || (how.property_count != 0 && how.defaults == nullptr)) {
    return l.call(TJ_HELPER(vm::instantiate), kAllocates, l.addresses.of(type));
  }
  const vm::ObjectAllocator allocator = vm::object_allocator(type);
  const Ref object = how.has_destructor ? l.call(allocator, "vm::allocate_object", kAllocates, l.addresses.of(type))
                                        : l.allocate(allocator, "vm::allocate_object", vm::object_at::kProperties,
                                                     l.addresses.of(type));
  for (uint32_t number = 0; number < how.property_count; ++number) {
    const vm::Zval* initial = vm::next_literal(how.defaults, number);
    const uint32_t offset = vm::object_at::kProperties + number * vm::zval_at::kSize;
    const Place place{.base = object, .offset = static_cast<int32_t>(offset), .memory = property_memory(offset)};
    l.store(place, l.frames.own(l.constant(initial)));
    l.b.store(Width::U32, object, place.offset + vm::zval_at::kExtra, l.b.integer(vm::property_flags(initial)),
              alias::tags(place.memory));
  }
  return object;
}

void finish_new(CallLowering& l, const FrameState& call, Value object) {
  const vm::Instr& in = l.instr();
  object.is_unreported = call.function != nullptr;
  if (in.op1.is_slot()) l.frames.forget(l.frames.here(in.op1.number));
  l.write(in.result, object);
  if (call.function == nullptr) return l.go_to(in.next + 1);
  object.lender = l.frames.here(in.result.number);
  object.is_unreported = false;
  const Ref info = l.b.integer(vm::call_info::kHasThis | vm::call_info::kReleaseThis);
  push_call(l, call,
            {l.addresses.of(call.function), info, object.payload, object, vm::frame_bytes(call.function, in.extended)});
}

// `new static` or `new $class`, for classes that all have one constructor.
bool create_heir(CallLowering& l, const vm::Instr& in) {
  const auto is_plain = [&](const vm::Class* type) {
    const std::optional<vm::Instantiation> how = vm::find_instantiation(type, l.code().scope);
    return how && how->has_final_defaults && how->constructor != nullptr;
  };
  const Ref type = std::ranges::all_of(l.targets().classes(), is_plain) ? varying_class(l, in.op1) : Ref{};
  const vm::Function* constructor = type ? expect_inherited(l, Query::Kind::SameCreation, type, nullptr) : nullptr;
  FrameState call;
  if (!reserve_known_call(l, call, constructor)) return false;
  finish_new(l, call, l.counted(l.call(TJ_HELPER(vm::instantiate), kAllocates, type), vm::kObjectTag));
  return true;
}

bool lower_new(CallLowering& l, const vm::Instr& in) {
  if (!in.result.is_temporary()) return false;
  const vm::Class* type = named_class(l, in.op1);
  if (type == nullptr) return create_heir(l, in);
  std::optional<vm::Instantiation> how = vm::find_instantiation(type, l.code().scope);
  if (!how) return false;
  if (!how->has_final_defaults) {
    const Ref defaults = l.address_of({vm::Binding::Kind::Defaults, nullptr, type});
    if (!defaults) return false;
    how->defaults = reinterpret_cast<const vm::Zval*>(l.b.graph().int_constant(defaults).value_or(0));
  }
  FrameState call{.self_class = type};
  const bool skips_call = in.extended == 0 && l.code().decode(in.next).opcode == Opcode::DoFcall;
  if (how->constructor == nullptr ? !skips_call : !reserve_known_call(l, call, how->constructor)) return false;
  finish_new(l, call, l.counted(instantiate(l, type, *how), vm::kObjectTag, type));
  return true;
}

constexpr std::array kConstructionRules = std::to_array<CallRule>({{Opcode::New, lower_new, Decline::UnusualClass}});

}  // namespace

CallRules construction_rules() { return kConstructionRules; }

}  // namespace tj::jit
