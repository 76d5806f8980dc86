// What names are bound to, as compiled code gets at it.
#include "jit/lower/lowering.h"

namespace tj::jit {

bool Lowering::depend(const vm::Binding& binding, const void* expected) { return binding.resolve() == expected; }

Ref Lowering::address_of(const vm::Binding& binding) {
  const void* address = binding.resolve();
  return address != nullptr ? b.pointer(address) : Ref{};
}

Value Lowering::value_of(const vm::Binding& binding) {
  const auto* value = static_cast<const vm::Zval*>(binding.resolve());
  return value != nullptr ? constant(value) : Value{};
}

Profile* Lowering::callable_profile(const Callee& callee) {
  if (callee.opcodes == nullptr) return nullptr;
  if (callee.function != nullptr) return &request.profiles.of(callee.function);
  Profile* profile = request.profiles.find(callee.opcodes, callee.scope);
  return profile != nullptr && (!profile->code.can_be_freed || request.linker.identity_cell(*profile) != nullptr)
             ? profile
             : nullptr;
}

Ref Lowering::opcodes_of(Profile& closure) {
  if (!closure.code.can_be_freed) return b.pointer(closure.code.opcodes);
  return b.load(Width::I64, b.pointer(request.linker.identity_cell(closure)), 0, alias::kGlobals);
}

Value Lowering::default_value(const vm::Instr& receive) {
  if (const Value literal = constant(receive.op2.constant)) return literal;
  // The engine keeps what a constant expression came to in the run-time cache, unless it is counted.
  const Place cached{.base = run_time_cache(), .offset = static_cast<int32_t>(vm::cache_slot_of(receive.op2.constant))};
  const vm::TypeRule rule = code().parameter_type(receive.op1.number - 1);
  if (site().has_failed || !may_embed(false)) return {};
  const Value value = load(cached, {vm::kAnyValue}, false, kLentForGood);
  return narrow(value, rule.accepted);
}

Ref Lowering::run_time_cache() {
  FrameState& frame = frames.current();
  return frame.cache ? frame.cache : b.load(Width::I64, frame.base, vm::frame_at::kCache, ir::kNoMemory);
}

}  // namespace tj::jit
