// What the rules know, guard and look up about the classes of objects.
#include "jit/lower/rules.h"

namespace tj::jit {

Ref Lowering::self() {
  FrameState& frame = frames.current();
  if (!frame.self) frame.self = b.load(Width::I64, frame.base, vm::frame_at::kThis, ir::kNoMemory);
  return frame.self;
}

Value Lowering::this_value() {
  Value value = counted(self(), vm::kObjectTag, frames.current().self_class);
  value.lender = frames.current().self_lender;
  if (!code().is_closure && !code().is_script && code().scope != nullptr)
    value.declared_class = vm::class_name(code().scope);
  return value;
}

Ref Lowering::class_of(const Value& object) {
  if (object.exact_class != nullptr) return addresses.of(object.exact_class);
  return b.load(Width::I64, object.payload, vm::object_at::kClass, ir::kNoMemory);
}

Condition Lowering::has_this() {
  if (!code().is_closure && !code().is_script) return always(code().scope != nullptr && !code().is_static);
  return is(frames.word(frames.here(vm::frame_at::kCallInfo), Shadow::Kind::Half), Cond::AnyBits, 0xff);
}

Ref Lowering::called_class() {
  const Value object = this_value();
  if (object.exact_class != nullptr) return addresses.of(object.exact_class);
  return choose(
      has_this(), [&] { return class_of(object); }, [&] { return object.payload; });
}

const vm::Class* Lowering::only_class() {
  return targets().classes.size() == 1 && !site().has(Site::kManyTargets) ? targets().classes[0] : nullptr;
}

const vm::Class* Lowering::expect_class(const Value& object) {
  if (object.exact_class != nullptr) return object.exact_class;
  const vm::Class* type = only_class();
  if (type == nullptr) return nullptr;
  // In a later request the name may be another class's.
  if (request.is_lasting || object.declared_class != vm::class_name(type) || !vm::is_final(type))
    guard({Cond::Eq, class_of(object), addresses.of(type)});
  frames.refine_class(object.payload, type);
  return type;
}

const vm::Class* Lowering::named_class(const vm::Operand& operand) {
  if (operand.is_constant()) {
    const vm::Binding binding{vm::Binding::Kind::Class, vm::string_of(vm::next_literal(operand.constant))};
    return only_class() != nullptr && depend(binding, only_class()) ? only_class() : nullptr;
  }
  Ref actual;
  if (operand.is_slot()) {
    actual = frames.word(frames.here(operand.number));
  } else if (code().scope == nullptr) {
    return nullptr;
  } else if ((operand.number & vm::flag::kClassFetchMask) == vm::flag::kStatic) {
    actual = vm::is_final(code().scope) && !code().is_closure ? addresses.of(code().scope) : called_class();
  } else {
    return (operand.number & vm::flag::kClassFetchMask) == vm::flag::kSelf ? code().scope : vm::parent_of(code().scope);
  }
  if (const std::optional<int64_t> known = b.graph().int_constant(actual))
    return reinterpret_cast<const vm::Class*>(*known);
  if (only_class() != nullptr) guard({Cond::Eq, actual, addresses.of(only_class())});
  return only_class();
}

Ref Lowering::ask(const Query& query, Ref key, Ref function) {
  const CachedQuery* cached = request.linker.cached(query);
  if (cached == nullptr) return {};
  const Ref place = b.binary(Op::And, b.binary(Op::Xor, key, cached->salt), ClassCacheEntry::kMask);
  const Ref entry = b.binary(Op::Add, place, addresses.of_cell(request.linker.class_cache()));
  return choose(
      {Cond::Eq, b.load(Width::I64, entry, offsetof(ClassCacheEntry, key), alias::kClassCache), key},
      [&] { return b.load(Width::I64, entry, offsetof(ClassCacheEntry, answer), alias::kClassCache); },
      [&] {
        return call(TJ_HELPER(answer_query), writes(alias::kClassCache), addresses.of(cached), key,
                    function ? function : b.integer(0));
      },
      Rare::Else);
}

Value Lowering::check_type(Value value, const vm::TypeRule& rule, bool site_has_its_class) {
  if (value.is(rule.accepted)) return value;
  if (value.is(vm::kNumber) && (rule.accepted & vm::kNumber) == vm::kDouble) return real(to_float(*this, value));
  value = narrow(value, rule.accepted | (rule.has_classes || rule.accepts_static ? vm::kObject : 0));
  if (!value || value.is(rule.accepted)) return value;

  const auto passes = [&](const vm::Class* type) { return type != nullptr && vm::accepts_class(rule, type); };
  if (passes(value.exact_class) || (rule.class_name != nullptr && value.declared_class == rule.class_name))
    return value;
  const vm::Class* recorded =
      site_has_its_class && value.exact_class == nullptr && passes(only_class()) ? only_class() : nullptr;
  if (recorded != nullptr && value.is(vm::kObject)) {
    value.exact_class = expect_class(value);
    return value;
  }
  const Ref wanted = recorded != nullptr ? addresses.of(recorded) : rule.accepts_static ? called_class() : Ref{};
  bool is_checked = true;
  when(has_types(b, value, vm::kObject), [&] {
    if (wanted) return guard({Cond::Eq, class_of(value), wanted});
    const Ref answer =
        ask({.kind = Query::Kind::Accepts, .subject = rule.declaration, .scope = rule.scope}, class_of(value));
    if (answer) guard(is_set(answer));
    is_checked = static_cast<bool>(answer);
  });
  if (!is_checked) return {};
  if (rule.class_name != nullptr) frames.refine_declared_class(value, value.declared_class = rule.class_name);
  return value;
}

}  // namespace tj::jit
