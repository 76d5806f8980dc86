// $this, clone, instanceof, class names and constants.
#include "jit/lower/objects/objects.h"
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

bool lower_clone(Lowering& l, const vm::Instr& in) {
  const Value object = in.op1.is_used() ? l.read_typed(in.op1) : l.this_value();
  const vm::Class* type = object.is(vm::kObject) ? expect_class(l, object) : nullptr;
  if (type == nullptr || !vm::has_plain_clone(type)) return false;
  const Ref copy = l.call(TJ_HELPER(vm::clone_object), kAllocates, object.payload);
  l.exit_if(l.is(copy, Cond::Eq, 0), ExitKind::Guard);
  return l.finish(l.counted(copy, vm::kObjectTag, type));
}

// FETCH_CLASS leaves a bare pointer in its temporary.
bool lower_fetch_class(Lowering& l, const vm::Instr& in) {
  const Value source = in.op2.is_slot() ? l.read_typed(in.op2) : Value{};
  if (!source.is(vm::kString) && (!source.is(vm::kObject) || source.lender == kOwned)) return false;
  const Ref type = source.is(vm::kObject) ? class_of(l, source)
                                          : l.call(TJ_HELPER(vm::loaded_class), reads(alias::kGlobals), source.payload);
  if (source.is(vm::kString) && (~in.op1.number & vm::flag::kClassMayBeMissing) != 0)
    l.hand_over_if(l.is(type, Cond::Eq, 0));
  l.consume(in.op2);
  l.slots().forget(l.slots().here(in.result.number));
  l.slots().set_word(l.slots().here(in.result.number), type);
  return true;
}

bool lower_instanceof_fetched(Lowering& l, const vm::Instr& in, const Value& value) {
  const Ref wanted = l.slots().word(l.slots().here(in.op2.number));
  l.slots().forget(l.slots().here(in.op2.number));
  const auto test = [&] {
    return l.call(TJ_HELPER(vm::is_instance_of_any), reads(ir::kNoMemory), class_of(l, value), wanted);
  };
  return l.finish(l.is_set(l.choose(has_types(l.b, value, vm::kObject), test, [&] { return l.b.integer(0); })));
}

bool lower_instanceof(Lowering& l, const vm::Instr& in) {
  const Value value = l.read(in.op1);
  if (!value) return false;
  if (in.op2.is_slot()) return lower_instanceof_fetched(l, in, value);
  if (!value.may_be(vm::kObject)) return l.finish(l.always(false));
  const vm::Class* wanted = named_class(l, in.op2);
  if (wanted == nullptr) {
    // A class that is not loaded has no instances, and instanceof does not load it.
    if (!in.op2.is_constant()) return false;
    const Ref name = l.addresses.of(vm::string_of(vm::next_literal(in.op2.constant)));
    const auto by_name = [&] {
      return l.call(TJ_HELPER(vm::is_instance_by_name), reads(alias::kGlobals), class_of(l, value), name);
    };
    return l.finish(l.is_set(l.choose(has_types(l.b, value, vm::kObject), by_name, [&] { return l.b.integer(0); })));
  }
  const Query query{Query::Kind::IsInstance, wanted};
  if (value.exact_class == nullptr && !vm::is_final(wanted) && !l.can_ask(query)) return false;
  const auto test_class = [&] {
    if (value.exact_class != nullptr) return l.b.integer(vm::is_instance(value.exact_class, wanted) ? 1 : 0);
    return vm::is_final(wanted) ? l.b.compare({Cond::Eq, class_of(l, value), l.addresses.of(wanted)})
                                : l.ask(query, class_of(l, value));
  };
  return l.finish(l.is_set(l.choose(has_types(l.b, value, vm::kObject), test_class, [&] { return l.b.integer(0); })));
}

Value name_of(Lowering& l, Ref type) {
  return l.string(l.b.load(Width::I64, type, vm::class_at::kName, ir::kNoMemory), kLentForGood);
}

bool lower_class_name(Lowering& l, const vm::Instr& in) {
  if (in.op1.is_used()) {
    const Value object = l.read_typed(in.op1);
    return object.is(vm::kObject) && l.finish(name_of(l, class_of(l, object)));
  }
  if (l.code().scope == nullptr || in.opcode == Opcode::GetClass) return false;
  if (in.opcode == Opcode::GetCalledClass || in.op1.number == vm::flag::kStatic)
    return l.finish(name_of(l, called_class(l)));
  const vm::Class* type = named_class(l, in.op1);
  return type != nullptr && l.finish(name_of(l, l.addresses.of(type)));
}

Value constant_at(Lowering& l, Ref address) {
  if (!address) return {};
  if (const std::optional<int64_t> known = l.b.graph().int_constant(address))
    return l.constant(reinterpret_cast<const vm::Zval*>(*known));
  return l.load({.base = address, .memory = Memory::Constants}, l.site().target, false, kLentForGood);
}

bool lower_class_constant(Lowering& l, const vm::Instr& in) {
  const vm::String* name = in.op2.is_constant() ? l.constant_string(l.constant(in.op2.constant)) : nullptr;
  const vm::Class* type = name != nullptr && !in.op1.is_slot() ? named_class(l, in.op1) : nullptr;
  if (name != nullptr && type == nullptr && names_called_class(l, in.op1)) {
    const Ref address = l.call(TJ_HELPER(vm::class_constant_in), writes(alias::kScratch), called_class(l),
                               l.addresses.of(name), l.addresses.of(l.code().scope));
    l.hand_over_if(l.is(address, Cond::Eq, 0));
    return l.finish(constant_at(l, address));
  }
  if (type == nullptr || !vm::may_read_constant(type, name, l.code().scope)) return false;
  return l.finish(constant_at(l, l.address_of({vm::Binding::Kind::ClassConstant, name, type})));
}

bool lower_constant(Lowering& l, const vm::Instr& in) {
  const vm::Binding qualified{vm::Binding::Kind::Constant, vm::string_of(vm::next_literal(in.op2.constant))};
  if ((in.op1.number & vm::flag::kUnqualifiedConstant) == 0) return l.finish(constant_at(l, l.address_of(qualified)));
  // Which of its two names it goes by depends on what was defined when it first ran, so the engine's cache decides.
  const Ref cache = l.run_time_cache();
  const Ref cached = l.b.load(Width::I64, cache, static_cast<int32_t>(in.extended), alias::kGlobals);
  const vm::Binding global{vm::Binding::Kind::Constant, vm::string_of(vm::next_literal(in.op2.constant, 2))};
  const void* likely = l.is_lasting() ? global.resolve_for_good() : qualified.resolve();
  if (likely == nullptr && !l.is_lasting()) likely = global.resolve();
  if (likely != nullptr) {
    const Ref expected = l.addresses.of_bound(global, likely);
    l.check_if({Cond::Ne, cached, expected}, {}, ExitKind::Guard, TJ_HELPER(vm::fetches_constant),
               writes(alias::kGlobals), l.this_opline(), cache, expected);
    return l.finish(constant_at(l, expected));
  }
  const Ref address =
      l.call(TJ_HELPER(vm::resolve_unqualified_constant), writes(alias::kGlobals), l.this_opline(), cache);
  l.guard(l.is_set(address));
  return l.finish(constant_at(l, address));
}

bool lower_defined(Lowering& l, const vm::Instr& in) {
  const Ref slot = l.b.binary(Op::Add, l.run_time_cache(), in.extended);
  const Ref name = l.addresses.of(vm::string_of(in.op1.constant));
  return l.finish(l.is_set(l.call(TJ_HELPER(vm::is_defined), writes(alias::kGlobals), slot, name)));
}

constexpr std::array kClassRules = std::to_array<Rule>({
    {Opcode::FetchThis, lower_this},
    {Opcode::IssetIsemptyThis, lower_isset_this},
    {Opcode::Clone, lower_clone, Decline::UnusualClass},
    {Opcode::FetchClass, lower_fetch_class, Decline::UnusualClass},
    {Opcode::Instanceof, lower_instanceof, Decline::UnusualClass},
    {Opcode::FetchClassName, lower_class_name, Decline::UnusualClass},
    {Opcode::GetClass, lower_class_name, Decline::UnusualClass},
    {Opcode::GetCalledClass, lower_class_name, Decline::UnusualClass},
    {Opcode::FetchClassConstant, lower_class_constant, Decline::UnboundName},
    {Opcode::FetchConstant, lower_constant, Decline::UnboundName},
    {Opcode::Defined, lower_defined},
});

}  // namespace

Rules class_rules() { return kClassRules; }

}  // namespace tj::jit
