// Making a call: inlined, or natively to the callee's region.
#include <algorithm>

#include "jit/lower/calls/calls.h"
#include "vm/helpers/stand_ins.h"
#include "vm/hooks/assumptions.h"
#include "vm/hooks/entry.h"
#include "vm/hooks/observers.h"

namespace tj::jit {
namespace {

using vm::Opcode;
namespace frame_at = vm::frame_at;

constexpr size_t kMostInlinedCandidates = 3;
constexpr vm::TypeRule kAnyResult{.possible = vm::kAnyValue | vm::kReference};

SlotKey result_key(CallLowering& l, const vm::Instr& in) {
  if (in.result.is_temporary()) l.frames.forget(l.frames.here(in.result.number));
  return in.result.is_slot() ? l.frames.here(in.result.number) : 0;
}

void finish_native_call(CallLowering& l, const vm::Instr& in, const vm::TypeRule& result_type) {
  Frames& frames = l.frames;
  pop_native_call(l);
  const SlotKey key = frames.here(in.result.number);
  const bool is_unreported = in.result.is_temporary() && (result_type.possible & kCollectable) != 0;
  // A destructor may throw after the result has been written.
  if (is_unreported) frames.slot(key).value.is_unreported = true;
  l.exit_if_thrown(in.next);
  if (in.result.is_temporary()) {
    frames.forget(key);
    Value& result = frames.slot(key, result_type.possible).value;
    result.declared_class = result_type.class_name;
    result.is_unreported = is_unreported;
  }
  l.go_to(in.next);
}

bool call_known(CallLowering& l, const vm::Instr& in, Profile& callee) {
  const FrameState call = *l.frames.pending();
  const vm::Code& code = callee.code;
  if (code.is_generator) return false;
  const bool inlines = should_inline(l, callee, call.argument_count);
  const void* const* cell = inlines ? nullptr : l.request.linker.body_cell(callee);
  if (!inlines && cell == nullptr) return false;
  if (!inlines) poll_once(l);
  if (!inlines) count_missed_inlining(l, callee, call.argument_count);
  link_call(l, result_key(l, in));
  start_frame(l, code, call.cache);
  l.enter(callee, [&] {
    receive_arguments(l);
    if (inlines) return l.begin_body();
    call_body(l, cell);
    l.in_caller([&] { finish_native_call(l, in, code.returns_reference ? kAnyResult : code.return_type()); });
  });
  return true;
}

// Gives the pending call a callee that its target has turned out to be.
bool bind_callee(CallLowering& l, const Callee& callee, Profile& profile) {
  FrameState call = *l.frames.pending();
  call.profile = &profile;
  if (!call.is_closure) {
    if (!prepare_known_call(l, call, callee.function)) return false;
    l.frames.set_word(key_of(l.frames.top_number(), frame_at::kFunction), l.addresses.of(callee.function));
  }
  call.target = {};
  call.has_recorded_class = false;
  *l.frames.pending() = call;
  return true;
}

void call_by_class(CallLowering& l, const vm::Instr& in) {
  const FrameState call = *l.frames.pending();
  const vm::String* name = vm::string_of(vm::next_literal(l.code().decode(call.begun_at).op2.constant));
  const Ref function = l.frames.word(key_of(l.frames.top_number(), frame_at::kFunction));
  const std::span classes = l.profile().site(call.begun_at).targets().classes();
  ir::Vector<const vm::Function*> methods;
  for (const vm::Class* type : classes) methods.push_back(vm::find_method(type, name, l.code().scope));
  ir::Vector<size_t> distinct;
  for (size_t index = 0; index < methods.size(); ++index) {
    if (std::ranges::find(methods, methods[index]) == methods.begin() + index) distinct.push_back(index);
  }
  const float saving = l.saving();
  for (const size_t index : distinct) {
    const vm::Function* method = methods[index];
    std::optional<Lowering::Fork> other;
    if (index != distinct.back()) other = l.fork({Cond::Eq, function, l.addresses.of(method)});
    if (std::ranges::count(methods, method) == 1) l.frames.refine_class(call.self, classes[index]);
    Profile& profile = l.request.profiles.of(method);
    if (!bind_callee(l, {method, profile.code.opcodes, profile.code.scope}, profile) || !call_known(l, in, profile))
      l.run_handler();
    if (other) l.resume(std::move(*other));
  }
  l.average_saving(saving, distinct.size());
}

void call_unknown(CallLowering& l, const vm::Instr& in) {
  const FrameState call = *l.frames.pending();
  const Site& site = l.profile().site(call.begun_at);
  const std::span candidates = site.targets().callees();
  const float saving = l.saving();
  size_t paths = 1;
  for (const Callee& candidate : candidates) {
    Profile* profile = candidates.size() <= kMostInlinedCandidates ? l.callable_profile(candidate) : nullptr;
    if (profile == nullptr || !should_inline(l, *profile, call.argument_count)) continue;
    const CallTarget* target = l.request.linker.call_target(*profile, candidate, call.argument_count);
    if (target == nullptr) continue;
    Lowering::Fork other = l.fork({Cond::Eq, call.target, l.addresses.of_cell(target)});
    if (!bind_callee(l, candidate, *profile) || !call_known(l, in, *profile)) l.run_handler();
    l.resume(std::move(other));
    ++paths;
  }
  poll_once(l);
  link_call(l, result_key(l, in));
  l.frames.set_word(key_of(l.frames.top_number(), frame_at::kOpline),
                    l.b.binary(Op::Add, call.target, vm::kCellInPlaceOfOpline));
  call_natively(l, l.b.load(Width::I64, call.target, offsetof(CallTarget, code), alias::kGlobals));
  finish_native_call(l, in, kAnyResult);
  l.average_saving(saving, paths);
}

// Only C code can wrap a handler, so one guard serves until the next call to the engine.
void expect_handler(CallLowering& l, const vm::Function* builtin, const void* expected) {
  const Ref handler = l.b.load(Width::I64, l.addresses.of(builtin), vm::layout().function_handler, alias::kBindings);
  l.guard({Cond::Eq, handler, l.addresses.in_engine(expected)},
          l.site().has_failed ? ExitKind::Routine : ExitKind::Guard);
}

// It gets a frame and may do anything, but the call is the site's own, which the processor predicts better.
bool call_builtin_with_frame(CallLowering& l, const vm::Function* builtin) {
  if (!l.lowers_builtins()) return l.decline(Decline::OtherBuiltin);
  if (vm::calls_may_be_observed()) return l.decline(Decline::Observed);
  const void* handler = vm::describe(builtin).handler;
  expect_handler(l, builtin, handler);
  const vm::BuiltinHandler stand_in = handler == vm::own_handler(builtin) ? vm::find_stand_in(builtin) : nullptr;
  // The reports still count it among the built-ins that have no form in IR.
  l.result.origins[l.b.origin()].declined = Decline::OtherBuiltin;
  l.run_handler(stand_in != nullptr ? reinterpret_cast<const void*>(stand_in) : handler);
  return true;
}

bool call_lowered_builtin(CallLowering& l, const vm::Instr& in, const FrameState& call) {
  const void* own = vm::own_handler(call.function);
  if (vm::describe(call.function).handler != own) return l.decline(Decline::WrappedBuiltin);
  expect_handler(l, call.function, own);
  ir::Vector<Value> arguments;
  const uint32_t number = l.frames.top_number();
  for (uint32_t argument = 0; argument < call.argument_count; ++argument) {
    arguments.push_back(l.frames.find_ssa_var(key_of(number, frame_at::slot(argument))));
  }
  const Value result = call_builtin(l, call.function, arguments);
  if (!result) return call_builtin_with_frame(l, call.function);
  for (uint32_t argument = 0; argument < call.argument_count; ++argument)
    l.drop(l.frames.vacate(key_of(number, frame_at::slot(argument))), false);
  l.frames.set_word(l.frames.here(frame_at::kCall), call.outer_call);
  pop_call(l);
  // Unlike a temporary, a result that nobody wants is freed with word to the cycle collector.
  in.result.is_slot() ? l.write(in.result, result) : l.drop(result, true);
  return true;
}

bool lower_call(CallLowering& l, const vm::Instr& instr) {
  const vm::Instr in = instr;
  const FrameState* call = l.frames.pending();
  if (call == nullptr || !call->top_before) return false;
  if (vm::calls_may_be_observed() &&
      !expect_unobserved(l, l.frames.word(key_of(l.frames.top_number(), frame_at::kFunction))))
    return false;
  if (call->has_recorded_class) {
    call_by_class(l, in);
    return true;
  }
  if (call->target) {
    call_unknown(l, in);
    return true;
  }
  if (call->profile != nullptr) return call_known(l, in, *call->profile);
  if (l.site().has_failed || !has_lowering(l, call->function)) return call_builtin_with_frame(l, call->function);
  return call_lowered_builtin(l, in, FrameState(*call));
}

bool lower_argument_count(CallLowering& l, const vm::Instr& /*in*/) {
  return l.finish(l.integer(l.frames.word(l.frames.here(frame_at::kArgumentCount), Shadow::Kind::Half)));
}

constexpr std::array kCallRules = std::to_array<CallRule>({
    {Opcode::FuncNumArgs, lower_argument_count},
    {Opcode::DoFcall, lower_call, Decline::UnusualCallee},
    {Opcode::DoUcall, lower_call, Decline::UnusualCallee},
    {Opcode::DoIcall, lower_call, Decline::UnusualCallee},
    {Opcode::DoFcallByName, lower_call, Decline::UnusualCallee},
});

}  // namespace

CallRules call_rules() { return kCallRules; }

}  // namespace tj::jit
