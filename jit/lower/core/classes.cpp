#include "jit/lower/core/classes.h"

#include "jit/lower/core/shared.h"

namespace tj::jit {

Ref class_of(Lowering& l, const Value& object) {
  if (object.exact_class != nullptr) return l.addresses.of(object.exact_class);
  return l.b.load(Width::I64, object.payload, vm::object_at::kClass, ir::kNoMemory);
}

Ref called_class(Lowering& l) {
  const Value object = l.this_value();
  if (object.exact_class != nullptr) return l.addresses.of(object.exact_class);
  return l.choose(
      l.has_this(), [&] { return class_of(l, object); }, [&] { return object.payload; });
}

const vm::Class* only_class(Lowering& l) {
  return l.targets().classes().size() == 1 && !l.site().has(Site::kManyTargets) ? l.targets().classes()[0] : nullptr;
}

const vm::Class* expect_class(Lowering& l, const Value& object) {
  if (object.exact_class != nullptr) return object.exact_class;
  const vm::Class* type = only_class(l);
  if (type == nullptr) return nullptr;
  // In a later request the name may be another class's.
  if (l.is_lasting() || object.declared_class != vm::class_name(type) || !vm::is_final(type))
    l.guard({Cond::Eq, class_of(l, object), l.addresses.of(type)});
  l.slots().refine_class(object.payload, type);
  return type;
}

const vm::Class* named_class(Lowering& l, const vm::Operand& operand) {
  if (operand.is_constant()) {
    const vm::Binding binding{vm::Binding::Kind::Class, vm::string_of(vm::next_literal(operand.constant))};
    return only_class(l) != nullptr && l.depend(binding, only_class(l)) ? only_class(l) : nullptr;
  }
  Ref actual;
  if (operand.is_slot()) {
    actual = l.slots().word(l.slots().here(operand.number));
  } else if (l.code().scope == nullptr) {
    return nullptr;
  } else if ((operand.number & vm::flag::kClassFetchMask) == vm::flag::kStatic) {
    actual = vm::is_final(l.code().scope) && !l.code().is_closure ? l.addresses.of(l.code().scope) : called_class(l);
  } else {
    return (operand.number & vm::flag::kClassFetchMask) == vm::flag::kSelf ? l.code().scope
                                                                           : vm::parent_of(l.code().scope);
  }
  if (const std::optional<int64_t> known = l.b.graph().int_constant(actual))
    return reinterpret_cast<const vm::Class*>(*known);
  if (only_class(l) != nullptr) l.guard({Cond::Eq, actual, l.addresses.of(only_class(l))});
  return only_class(l);
}

bool names_called_class(Lowering& l, const vm::Operand& operand) {
  return !operand.is_used() && l.code().scope != nullptr &&
         (operand.number & vm::flag::kClassFetchMask) == vm::flag::kStatic;
}

Ref varying_class(Lowering& l, const vm::Operand& operand) {
  if (operand.is_slot()) return l.slots().word(l.slots().here(operand.number));
  return names_called_class(l, operand) ? called_class(l) : Ref{};
}

Value check_type(Lowering& l, Value value, const vm::TypeRule& rule, bool site_has_its_class) {
  if (value.is(rule.accepted)) return value;
  if (value.is(vm::kNumber) && (rule.accepted & vm::kNumber) == vm::kDouble) return l.real(to_float(l, value));
  value = l.narrow(value, rule.accepted | (rule.has_classes || rule.accepts_static ? vm::kObject : 0));
  if (!value) return l.decline(Decline::DeclaredType);
  if (value.is(rule.accepted)) return value;

  const auto passes = [&](const vm::Class* type) { return type != nullptr && vm::accepts_class(rule, type); };
  if (passes(value.exact_class) || (rule.class_name != nullptr && value.declared_class == rule.class_name))
    return value;
  const vm::Class* recorded =
      site_has_its_class && value.exact_class == nullptr && passes(only_class(l)) ? only_class(l) : nullptr;
  if (recorded != nullptr && value.is(vm::kObject)) {
    value.exact_class = expect_class(l, value);
    return value;
  }
  const Ref wanted = recorded != nullptr ? l.addresses.of(recorded) : rule.accepts_static ? called_class(l) : Ref{};
  bool is_checked = true;
  l.when(has_types(l.b, value, vm::kObject), [&] {
    if (wanted) return l.guard({Cond::Eq, class_of(l, value), wanted});
    const Ref answer =
        l.ask({.kind = Query::Kind::Accepts, .subject = rule.declaration, .scope = rule.scope}, class_of(l, value));
    if (answer) l.guard(l.is_set(answer));
    is_checked = static_cast<bool>(answer);
  });
  if (!is_checked) return {};
  if (rule.class_name != nullptr) l.slots().refine_declared_class(value, value.declared_class = rule.class_name);
  return value;
}

}  // namespace tj::jit
