// Notes callees and their arguments.
#include "jit/record/observe.h"
#include "vm/bytecode/bindings.h"
#include "vm/bytecode/classes.h"
#include "vm/bytecode/values.h"
#include "vm/helpers/frames.h"
#include "vm/hooks/assumptions.h"
#include "vm/layout/layout.h"

namespace tj::jit {

using vm::Opcode;
using vm::Type;

void Observer::note_by_oplines(const vm::Function* callee) {
  const Profile& profile = profiles_.of(callee);
  note(Callee{nullptr, profile.code.opcodes, profile.code.scope, profile.fingerprint()}, profile.is_lasting);
}

void Observer::note(const Callee& callee, bool is_lasting) {
  if (profile_.is_lasting && !is_lasting) return note(Site::kManyTargets | Site::kManyDeclarations);
  if (!site_->targets().has(callee)) profile_.add_callee(*site_, callee) ? learned() : note(Site::kManyTargets);
}

// One that takes an array by reference may give one of its elements.
void Observer::note_builtin_call(const vm::Instr& instr) {
  const vm::Function* callee = vm::function_of(vm::pending_call(frame_));
  if (vm::opcodes_of(callee) != nullptr) site_->facts |= Site::kUserCallee;
  wants_result_ = instr.result.is_slot() && vm::opcodes_of(callee) == nullptr && vm::takes_by_reference(callee, 1);
  if (!wants_result_ || vm::argument_count(vm::pending_call(frame_)) == 0) return;
  const vm::Zval* first = vm::target_of(vm::slot_of(vm::pending_call(frame_), vm::frame_at::slot(0)));
  if (is(first, Type::Array)) note_array(first);
}

void Observer::note_send(const vm::Instr& instr) {
  if (instr.op2.is_constant()) return;
  const vm::Function* callee = vm::function_of(vm::pending_call(frame_));
  if (vm::takes_by_reference(callee, instr.op2.number)) note(Site::kByReference);
}

void Observer::note_unpacking(const vm::Zval* array) {
  if (!is(array, Type::Array)) return;
  uint32_t length = 0;
  while (const vm::Zval* element = vm::element_at_position(array, length)) {
    if (++length > Site::kMostUnpacked || vm::array_kind(array) == vm::ArrayKind::Hash || is(element, Type::Undef))
      return note(Site::kOutOfRange);
    note(site_->target, element);
  }
  note(Site::kUnpacksNone << length);
}

void Observer::note_cache() {
  if (profile_.is_lasting) return;
  const void* const* cache = vm::steady_cache_of(frame_);
  if (profile_.has_many_caches || (cache != nullptr && cache == profile_.steady_cache)) return;
  profile_.has_many_caches = cache == nullptr || profile_.steady_cache != nullptr;
  profile_.steady_cache = profile_.has_many_caches ? nullptr : cache;
  learned();
}

void Observer::note_callee(const vm::Instr& instr, const vm::Frame* call) {
  const vm::Function* function = vm::function_of(call);
  const vm::FunctionFacts facts = vm::describe(function);
  profile_.recording().has_call |= facts.opcodes != nullptr;
  const bool is_closure = vm::is_closure_call(call);
  const bool takes_callable = instr.opcode == Opcode::InitDynamicCall || instr.opcode == Opcode::InitUserCall;
  const bool names_closure = !takes_callable || is_closure;
  if (!facts.is_ordinary || !names_closure || (is_closure && facts.opcodes == nullptr))
    return note(Site::kUnusualMember);

  const bool is_static_method = facts.is_static && instr.opcode == Opcode::InitMethodCall;
  if (facts.opcodes == nullptr || facts.takes_references || facts.is_generator || is_static_method)
    note(Site::kSpecialCallee);
  if (is_closure) {
    note_by_oplines(function);
  } else {
    note(Callee{function, facts.opcodes, facts.scope}, vm::outlives_request(function));
  }
  if (profile_.add_frame(*site_, vm::frame_bytes(function, vm::argument_count(call)))) learned();
}

}  // namespace tj::jit
