// Oplines that a class gives its own meaning: ArrayAccess, Countable, property hooks and magic properties.
#include <algorithm>

#include "jit/lower/calls/calls.h"
#include "vm/helpers/implicit_calls.h"

namespace tj::jit {
namespace {

using vm::Opcode;

// A temporary stays in its slot until the opline ends. The callee may put it in a cycle, and does not release it.
Value lent_by_operand(CallLowering& l, const vm::Operand& operand, Value value) {
  if (!operand.is_temporary() || value.lender != kOwned) return value;
  value.lender = l.frames.here(operand.number);
  l.frames.slot(value.lender).value.is_unreported = value.may_be(kCollectable);
  return value;
}

// Whether the call itself cannot make the operand let go of it.
bool is_steady(CallLowering& l, const vm::Operand& operand) {
  if (!operand.is_variable()) return &operand != &l.instr().op1 || !l.site().has(Site::kIndirect);
  return !l.code().has_exposed_variables && !l.frames.slot(l.frames.here(operand.number)).value.may_be(vm::kReference);
}

bool returns_only(const ImplicitCallee& callee, vm::TypeSet types) {
  return vm::is_subset(callee.frame.profile->code.return_type().possible, types);
}

bool call_and_finish(CallLowering& l, const ImplicitCallee& callee, const Value& object,
                     std::span<const Value> arguments) {
  const vm::Instr& in = l.instr();
  const bool is_fused = in.fused != vm::Instr::Fused::No;
  const Value result =
      call_implicitly(l, callee, lent_by_operand(l, in.op1, object), arguments, in.result.is_slot() || is_fused);
  if (!result) return true;
  l.consume(in.data);
  if (is_fused) return l.finish(has_types(l.b, result, vm::kTrue));
  l.consume(in.op2);
  l.consume(in.op1);
  l.write(in.result, result);
  return true;
}

const vm::Function* element_method(const vm::Instr& in, const vm::Class* type) {
  const vm::ElementMethods methods = vm::element_methods(type);
  switch (in.opcode) {
    case Opcode::AssignDim: return in.result.is_slot() ? nullptr : methods.set;
    case Opcode::UnsetDim: return methods.unset;
    case Opcode::IssetIsemptyDimObj: return (in.extended & vm::flag::kIsEmpty) != 0 ? nullptr : methods.exists;
    default: return methods.get;
  }
}

bool lower_element_access(CallLowering& l, const vm::Instr& in) {
  if (in.opcode == Opcode::FetchDimFuncArg && (!in.op2.is_used() || !fetches_argument_by_value(l))) return false;
  const vm::Class* recorded = l.site().op1.values() == vm::kObject ? only_class(l) : nullptr;
  const vm::Function* method = recorded != nullptr ? element_method(in, recorded) : nullptr;
  Value object = method != nullptr ? read_container(l, in) : Value{};
  if (!object.is(vm::kObject) || expect_class(l, object) != recorded) return false;
  object.exact_class = recorded;
  const Value key = in.op2.is_constant() ? l.constant(vm::key_as_written(in.op2.constant))
                    : in.op2.is_used()   ? l.read(in.op2)
                                         : l.null();
  const Value value = in.data.is_used() ? l.read(in.data) : l.null();
  if (!key || !value) return false;
  // The engine holds the key and the object for the call, and lets go of them in an order of its own.
  constexpr vm::TypeSet kDestructible = vm::kCountedTypes & ~vm::kString;
  if (key.may_be(kDestructible) && !is_steady(l, in.op2) && !l.narrow(key, ~kDestructible)) return false;
  if (in.data.is_temporary() && value.may_be(kDestructible) && !is_steady(l, in.op1) && !l.site().has(Site::kIndirect))
    return false;

  const std::array arguments = {lent_by_operand(l, in.op2, key), lent_by_operand(l, in.data, value)};
  const uint32_t count = in.data.is_used() ? 2 : 1;
  const std::optional<ImplicitCallee> callee = prepare_implicit_call(l, method, count);
  if (!callee || (in.opcode == Opcode::IssetIsemptyDimObj && !returns_only(*callee, vm::kBool))) return false;
  return call_and_finish(l, *callee, object, std::span(arguments).first(count));
}

bool lower_countable(CallLowering& l, const vm::Instr& in) {
  const Value object = l.read_typed(in.op1);
  if (!object.is(vm::kObject)) return false;
  Value exact = object;
  exact.exact_class = expect_class(l, object);
  if (exact.exact_class == nullptr) return false;
  const std::optional<ImplicitCallee> callee = prepare_implicit_call(l, vm::count_method(exact.exact_class), 0);
  return callee && returns_only(*callee, vm::kLong) && call_and_finish(l, *callee, exact, {});
}

bool access_by_hook(CallLowering& l, const Value& object, const vm::Function* hook) {
  const vm::Instr& in = l.instr();
  if (hook == nullptr || (in.data.is_used() && in.result.is_slot())) return false;
  Value exact = object;
  exact.exact_class = expect_class(l, object);
  const Value value = in.data.is_used() ? lent_by_operand(l, in.data, l.read(in.data)) : l.null();
  const uint32_t count = in.data.is_used() ? 1 : 0;
  const std::optional<ImplicitCallee> callee = value ? prepare_implicit_call(l, hook, count) : std::nullopt;
  return callee && call_and_finish(l, *callee, exact, std::span(&value, count));
}

bool lower_hooked_access(CallLowering& l, const vm::Instr& in) {
  if (in.opcode == Opcode::FetchObjFuncArg && !fetches_argument_by_value(l)) return false;
  const Value object = read_container(l, in);
  const std::optional<vm::HookedProperty> hooked = find_hooks(l, object);
  if (!hooked || (in.data.is_used() && !hooked->is_writable)) return false;
  return access_by_hook(l, object, in.data.is_used() ? hooked->set : hooked->get);
}

// The one that all the recorded classes have, if every access has been for it.
const vm::Function* magic_method(CallLowering& l) {
  const std::span classes = l.targets().classes();
  if (!l.site().has(Site::kMagicProperty) || l.site().has(Site::kOtherObject) || l.site().target.direct != 0 ||
      classes.empty())
    return nullptr;
  const auto method_of = [&](const vm::Class* type) { return vm::magic_method_for(l.instr().opline, type); };
  const vm::Function* method = method_of(classes[0]);
  return std::ranges::all_of(classes, [&](const vm::Class* type) { return method_of(type) == method; }) ? method
                                                                                                        : nullptr;
}

// The mark that the method is running is found by the object and the name, so both have to outlive the call.
bool lower_magic_access(CallLowering& l, const vm::Instr& in) {
  const vm::Function* method = magic_method(l);
  if (method == nullptr || (in.data.is_used() && in.result.is_slot()) ||
      (in.opcode == Opcode::FetchObjFuncArg && !fetches_argument_by_value(l)))
    return false;
  Value object = read_container(l, in);
  const Value name = object.is(vm::kObject) ? l.read_typed(in.op2) : Value{};
  if (!name.is(vm::kString) || !is_steady(l, in.op1) || !is_steady(l, in.op2)) return false;
  object.exact_class = expect_class(l, object);
  const Value value = in.data.is_used() ? l.read(in.data) : l.null();
  const uint32_t count = in.data.is_used() ? 2 : 1;
  std::optional<ImplicitCallee> callee = value ? prepare_implicit_call(l, method, count) : std::nullopt;
  if (!callee || (in.opcode == Opcode::IssetIsemptyPropObj && !returns_only(*callee, vm::kBool))) return false;
  const auto mark = [&] {
    return l.call(TJ_HELPER(vm::mark_magic_access), writes(alias::kScratch | ir::kRefcounts), object.payload,
                  name.payload, l.addresses.of(l.code().scope), l.this_opline(), l.addresses.of(method));
  };
  callee->frame.magic_marks = l.commit_or_exit(mark, ExitKind::Guard);
  const std::array arguments = {lent_by_operand(l, in.op2, name), lent_by_operand(l, in.data, value)};
  return call_and_finish(l, *callee, object, std::span(arguments).first(count));
}

bool lower_overloaded_property(CallLowering& l, const vm::Instr& in) {
  return l.site().has(Site::kHookedProperty) ? lower_hooked_access(l, in) : lower_magic_access(l, in);
}

constexpr std::array kOverloadRules = std::to_array<CallRule>({
    {Opcode::FetchDimR, lower_element_access},
    {Opcode::FetchDimFuncArg, lower_element_access},
    {Opcode::IssetIsemptyDimObj, lower_element_access},
    {Opcode::AssignDim, lower_element_access},
    {Opcode::UnsetDim, lower_element_access},
    {Opcode::Count, lower_countable},
    {Opcode::FetchObjR, lower_overloaded_property},
    {Opcode::FetchObjFuncArg, lower_overloaded_property},
    {Opcode::AssignObj, lower_overloaded_property},
    {Opcode::IssetIsemptyPropObj, lower_magic_access},
});

}  // namespace

CallRules overload_rules() { return kOverloadRules; }

}  // namespace tj::jit
