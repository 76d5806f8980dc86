// $this, new, clone, instanceof, class names and constants.
#include "jit/lower/rules.h"
#include "vm/helpers/objects.h"

namespace tj::jit {
namespace {

using vm::Opcode;

bool lower_this(Lowering& l, const vm::Instr& /*in*/) {
  l.guard(l.has_this());
  return l.finish(l.this_value());
}

bool lower_isset_this(Lowering& l, const vm::Instr& in) {
  return l.finish((in.extended & vm::flag::kIsEmpty) != 0 ? l.b.negate(l.has_this()) : l.has_this());
}

// A few default properties are stored inline, where the constructor's stores can replace them.
Ref instantiate(Lowering& l, const vm::Class* type, const vm::Instantiation& how) {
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

bool lower_new(Lowering& l, const vm::Instr& in) {
  const vm::Class* type = in.result.is_temporary() ? l.named_class(in.op1) : nullptr;
  std::optional<vm::Instantiation> how = type != nullptr ? vm::find_instantiation(type, l.code().scope) : std::nullopt;
  if (!how) return false;
  if (!how->has_final_defaults) {
    const Ref defaults = l.address_of({vm::Binding::Kind::Defaults, nullptr, type});
    if (!defaults) return false;
    how->defaults = reinterpret_cast<const vm::Zval*>(l.b.graph().int_constant(defaults).value_or(0));
  }
  FrameState call{.self_class = type, .argument_count = in.extended};
  const bool skips_call = in.extended == 0 && l.code().decode(in.next).opcode == Opcode::DoFcall;
  if (how->constructor == nullptr ? !skips_call : !prepare_known_call(l, call, how->constructor)) return false;
  const uint32_t frame_bytes = how->constructor != nullptr ? vm::frame_bytes(how->constructor, in.extended) : 0;
  if (how->constructor != nullptr) reserve_call(l, call, frame_bytes);

  Value object = l.counted(instantiate(l, type, *how), vm::kObjectTag, type);
  object.is_unreported = how->constructor != nullptr;
  if (in.op1.is_slot()) l.frames.forget(l.frames.here(in.op1.number));
  l.write(in.result, object);
  if (how->constructor == nullptr) {
    l.go_to(in.next + 1);
    return true;
  }
  object.lender = l.frames.here(in.result.number);
  object.is_unreported = false;
  const Ref info = l.b.integer(vm::call_info::kHasThis | vm::call_info::kReleaseThis);
  push_call(l, call, {l.addresses.of(how->constructor), info, object.payload, object, frame_bytes});
  return true;
}

bool lower_clone(Lowering& l, const vm::Instr& in) {
  const Value object = in.op1.is_used() ? l.read_typed(in.op1) : l.this_value();
  const vm::Class* type = object.is(vm::kObject) ? l.expect_class(object) : nullptr;
  if (type == nullptr || !vm::has_plain_clone(type)) return false;
  const Ref copy = l.call(TJ_HELPER(vm::clone_object), kAllocates, object.payload);
  l.exit_if(l.is(copy, Cond::Eq, 0), ExitKind::Guard);
  return l.finish(l.counted(copy, vm::kObjectTag, type));
}

// FETCH_CLASS leaves a bare pointer in its temporary.
bool lower_fetch_class(Lowering& l, const vm::Instr& in) {
  const Value object = in.op2.is_slot() ? l.read_typed(in.op2) : Value{};
  if (!object.is(vm::kObject) || object.lender == kOwned) return false;
  const Ref type = l.class_of(object);
  l.consume(in.op2);
  l.frames.forget(l.frames.here(in.result.number));
  l.frames.set_word(l.frames.here(in.result.number), type);
  return true;
}

bool lower_instanceof(Lowering& l, const vm::Instr& in) {
  const Value value = l.read(in.op1);
  if (!value || in.op2.is_slot()) return false;
  if (!value.may_be(vm::kObject)) return l.finish(l.always(false));
  const vm::Class* wanted = l.named_class(in.op2);
  if (wanted == nullptr) {
    // A class that is not loaded has no instances, and instanceof does not load it.
    if (!in.op2.is_constant()) return false;
    const Ref name = l.addresses.of(vm::string_of(vm::next_literal(in.op2.constant)));
    const auto by_name = [&] {
      return l.call(TJ_HELPER(vm::is_instance_by_name), reads(alias::kGlobals), l.class_of(value), name);
    };
    return l.finish(l.is_set(l.choose(has_types(l.b, value, vm::kObject), by_name, [&] { return l.b.integer(0); })));
  }
  const Query query{Query::Kind::IsInstance, wanted};
  if (value.exact_class == nullptr && !vm::is_final(wanted) && l.request.linker.cached(query) == nullptr) return false;
  const auto test_class = [&] {
    if (value.exact_class != nullptr) return l.b.integer(vm::is_instance(value.exact_class, wanted) ? 1 : 0);
    return vm::is_final(wanted) ? l.b.compare({Cond::Eq, l.class_of(value), l.addresses.of(wanted)})
                                : l.ask(query, l.class_of(value));
  };
  return l.finish(l.is_set(l.choose(has_types(l.b, value, vm::kObject), test_class, [&] { return l.b.integer(0); })));
}

Value name_of(Lowering& l, Ref type) {
  return l.string(l.b.load(Width::I64, type, vm::class_at::kName, ir::kNoMemory), kLentForGood);
}

bool lower_class_name(Lowering& l, const vm::Instr& in) {
  if (in.op1.is_used()) {
    const Value object = l.read_typed(in.op1);
    return object.is(vm::kObject) && l.finish(name_of(l, l.class_of(object)));
  }
  if (l.code().scope == nullptr || in.opcode == Opcode::GetClass) return false;
  if (in.opcode == Opcode::GetCalledClass || in.op1.number == vm::flag::kStatic)
    return l.finish(name_of(l, l.called_class()));
  const vm::Class* type = l.named_class(in.op1);
  return type != nullptr && l.finish(name_of(l, l.addresses.of(type)));
}

bool lower_class_constant(Lowering& l, const vm::Instr& in) {
  const vm::String* name = in.op2.is_constant() ? l.constant_string(l.constant(in.op2.constant)) : nullptr;
  const vm::Class* type = name != nullptr && !in.op1.is_slot() ? l.named_class(in.op1) : nullptr;
  if (type == nullptr || !vm::may_read_constant(type, name, l.code().scope)) return false;
  return l.finish(l.constant_at(l.address_of({vm::Binding::Kind::ClassConstant, name, type})));
}

bool lower_constant(Lowering& l, const vm::Instr& in) {
  const vm::Binding qualified{vm::Binding::Kind::Constant, vm::string_of(vm::next_literal(in.op2.constant))};
  if ((in.op1.number & vm::flag::kUnqualifiedConstant) == 0) return l.finish(l.constant_at(l.address_of(qualified)));
  // Which of its two names it goes by depends on what was defined when it first ran, so the engine's cache decides.
  const Ref cache = l.run_time_cache();
  const Ref cached = l.b.load(Width::I64, cache, static_cast<int32_t>(in.extended), alias::kGlobals);
  const auto resolve = [&] {
    return l.call(TJ_HELPER(vm::resolve_unqualified_constant), writes(alias::kGlobals), l.this_opline(), cache);
  };
  const vm::Binding global{vm::Binding::Kind::Constant, vm::string_of(vm::next_literal(in.op2.constant, 2))};
  const void* likely = l.request.is_lasting ? global.resolve_for_good() : qualified.resolve();
  if (likely == nullptr && !l.request.is_lasting) likely = global.resolve();
  if (likely != nullptr) {
    const Ref expected = l.addresses.of_bound(global, likely);
    l.when(
        {Cond::Ne, cached, expected},
        [&] {
          l.guard({Cond::Eq, resolve(), expected});
        },
        Rare::Then);
    return l.finish(l.constant_at(expected));
  }
  const Ref address = resolve();
  l.guard(l.is_set(address));
  return l.finish(l.constant_at(address));
}

constexpr std::array kClassRules = std::to_array<RuleEntry>({
    {Opcode::FetchThis, lower_this},
    {Opcode::IssetIsemptyThis, lower_isset_this},
    {Opcode::New, lower_new},
    {Opcode::Clone, lower_clone},
    {Opcode::FetchClass, lower_fetch_class},
    {Opcode::Instanceof, lower_instanceof},
    {Opcode::FetchClassName, lower_class_name},
    {Opcode::GetClass, lower_class_name},
    {Opcode::GetCalledClass, lower_class_name},
    {Opcode::FetchClassConstant, lower_class_constant},
    {Opcode::FetchConstant, lower_constant},
});

}  // namespace

Rules class_rules() { return kClassRules; }

}  // namespace tj::jit
