// Making a call: inlined, or natively to the callee's region. Either way the caller does the callee's RECV run,
// where it knows the arguments' types.
#include <algorithm>

#include "jit/lower/rules.h"
#include "vm/frames.h"
#include "vm/observers.h"

namespace tj::jit {
namespace {

using vm::Opcode;
namespace info = vm::call_info;
namespace frame_at = vm::frame_at;

constexpr size_t kMostInlinedCandidates = 3;

// The engine keeps arguments that have no parameter after the temporaries.
void move_extra_arguments(Lowering& l, const vm::Code& code, uint32_t argument_count) {
  Frames& frames = l.frames;
  const uint32_t number = frames.top_number();
  const uint32_t distance = code.variable_count + code.temporary_count - code.parameter_count;
  for (uint32_t argument = argument_count; argument-- > code.parameter_count && distance != 0;) {
    const Value value = frames.vacate(key_of(number, frame_at::slot(argument)));
    frames.put(key_of(number, frame_at::slot(argument + distance)), value);
  }
  const SlotKey key = key_of(number, frame_at::kCallInfo);
  frames.set_word(key, l.b.binary(Op::Or, frames.word(key, Cell::Kind::Half), info::kFreeExtraArguments),
                  Cell::Kind::Half);
}

// Makes the top frame the running one.
void activate(Lowering& l, const vm::Code& code, Ref cache) {
  Frames& frames = l.frames;
  const uint32_t number = frames.top_number();
  const uint32_t argument_count = frames.frame(number).argument_count;
  frames.frame(number).is_running = false;
  if (argument_count > code.parameter_count) move_extra_arguments(l, code, argument_count);
  FrameState& frame = frames.frame(number);
  frame.is_running = true;
  frame.cache = cache;
  frames.environment().current = number;
  for (uint32_t variable = 0; variable < code.variable_count; ++variable) {
    Cell& cell = frames.slot(frames.here(frame_at::slot(variable)), vm::kAnyValue | vm::kReference);
    cell.value.owes_root = false;
    if (variable >= std::min(argument_count, code.parameter_count)) {
      cell = {.key = cell.key,
              .content = Cell::Content::Garbage,
              .value = {.tag = fixed_tag(l.b, vm::kUndef), .types = vm::kUndef}};
    } else if (cell.tag_lags()) {
      cell.content = Cell::Content::Garbage;
    }
  }
  frames.set_word(frames.here(frame_at::kOpline), l.b.pointer(code.opline(code.body_start)));
  frames.set_word(frames.here(frame_at::kCall), l.b.integer(0));
  frames.set_word(frames.here(frame_at::kCache), cache);
  frames.set_word(l.global(vm::layout().current_frame), frame.base);
  frames.set_word(l.global(vm::layout().stack_top), l.b.binary(Op::Add, frame.base, code.frame_bytes(argument_count)));
}

bool receive(Lowering& l, const vm::Instr& in) {
  const SlotKey key = l.frames.here(in.result.number);
  const uint32_t parameter = in.op1.number - 1;
  const bool is_passed = parameter < l.frames.current().argument_count;
  if (in.opcode == Opcode::RecvVariadic) {
    if (is_passed) return false;
    l.frames.put(key, {.tag = l.b.integer(static_cast<int64_t>(vm::Type::Array)),
                       .payload = l.b.pointer(vm::layout().empty_array),
                       .types = vm::kArray});
    return true;
  }
  if (!is_passed) {
    const Value initial = in.opcode == Opcode::RecvInit ? l.default_value(in) : Value{};
    if (initial) l.frames.put(key, initial);
    return static_cast<bool>(initial);
  }
  const vm::TypeRule rule = l.code().parameter_type(parameter);
  if (rule.declaration == nullptr) {
    if (!l.code().parameter_is_reference(parameter)) l.frames.rule_out(key, vm::kReference);
    return true;
  }
  if (l.site().has_failed) return false;
  // As if it were op1, whose types the recorder has noted.
  vm::Operand parameter_slot = in.result;
  const bool converts = (rule.accepted & vm::kNumber) == vm::kDouble;
  if (!l.code().parameter_is_reference(parameter)) l.frames.rule_out(key, vm::kReference);
  const Value value =
      l.read(parameter_slot, converts || rule.has_classes ? Lowering::Reading::Typed : Lowering::Reading::Loosely);
  const Value checked = value ? l.check_type(value, rule, true) : value;
  if (!checked) return false;
  if (checked.is(value.types) && checked.types != vm::kDouble) return true;
  if (value.is(vm::kDouble) || !value.is(vm::kNumber)) return true;
  if (l.code().parameter_is_reference(parameter)) return false;
  l.frames.put(key, checked);
  return true;
}

void receive_arguments(Lowering& l) {
  for (uint32_t index = 0; index < l.code().body_start;) {
    l.move_to(index);
    const vm::Instr in = l.instr();
    if (receive(l, in)) {
      ++index;
      continue;
    }
    index = l.profile().flow.successors(in)[0];
    l.expect_opline(l.call_handler(), index);
  }
  l.move_to(l.code().body_start);
}

// The caller's part of DO_FCALL, before the callee's frame is the current one.
void link_call(Lowering& l, const vm::Instr& in) {
  Frames& frames = l.frames;
  const uint32_t number = frames.top_number();
  const FrameState call = frames.frame(number);
  l.commit();
  if (in.result.is_temporary()) frames.forget(frames.here(in.result.number));
  frames.set_word(frames.here(frame_at::kOpline), l.b.pointer(in.opline));
  frames.set_word(frames.here(frame_at::kCall), call.outer_call);
  frames.set_word(key_of(number, frame_at::kPrevious), frames.current().base);
  frames.set_word(key_of(number, frame_at::kReturnValue),
                  in.result.is_slot() ? frames.address(frames.here(in.result.number)) : l.b.integer(0));

  // A $this that the caller keeps for as long as the call lasts needs no count of the frame's own.
  const SlotKey holder = key_of(number, kHolderOffset);
  const Cell* held = frames.find(holder);
  if (held == nullptr || call.is_closure) return;
  const Lender lender = held->value.lender;
  if (lender != kLentForGood &&
      (!is_slot_lender(lender) || (frames.is_variable(lender) && frames.is_exposed(frame_of(lender)))))
    return;
  frames.vacate(holder);
  frames.frame(number).self_lender = lender;
  frames.set_word(key_of(number, frame_at::kCallInfo), l.b.integer(info::kHasThis), Cell::Kind::Half);
}

// The callee's frame is the top one, and `code` runs it.
void call_natively(Lowering& l, Ref code) {
  l.materialise();
  l.b.emit({.op = Op::CallRegion, .alias = ir::kAllMemory}, {l.frames.frame(l.frames.top_number()).base, code});
}

void finish_native_call(Lowering& l, const vm::Instr& in, vm::TypeSet result_types) {
  Frames& frames = l.frames;
  pop_call(l);
  frames.assume_word(l.global(vm::layout().current_frame), frames.current().base);
  frames.find(l.global(vm::layout().stack_top))->stored_payload = {};
  frames.forget_after_call();
  frames.assume_word(frames.here(frame_at::kOpline), l.b.pointer(in.opline));
  if (in.result.is_slot()) frames.forget(frames.here(in.result.number));
  l.exit_if_thrown(in.next);
  if (in.result.is_temporary()) {
    Value& result = frames.slot(frames.here(in.result.number), result_types).value;
    result.owes_root = result.may_be(vm::kArray | vm::kObject);
  }
  l.go_to(in.next);
}

// Recursion has no loop edge at which to notice a time limit.
void poll_once(Lowering& l) {
  if (!std::exchange(l.frames.environment().has_polled, true)) l.poll_interrupt();
}

bool call_known(Lowering& l, const vm::Instr& in, Profile& callee) {
  const FrameState call = *l.frames.pending();
  const vm::Code& code = callee.code;
  if (code.is_generator) return false;
  const bool inlines = should_inline(l, callee, call.argument_count);
  const void* const* cell = inlines ? nullptr : l.request.linker.body_cell(callee);
  if (!inlines && cell == nullptr) return false;
  if (!inlines) poll_once(l);
  link_call(l, in);
  activate(l, code, call.cache);
  l.enter(callee, [&] {
    receive_arguments(l);
    if (inlines) return l.begin_body();
    l.frames.set_word(l.frames.here(frame_at::kOpline), l.b.pointer(code.opline(code.body_start)));
    call_natively(l, l.b.load(Width::I64, l.b.pointer(cell), 0, alias::kGlobals));
    l.in_caller([&] {
      finish_native_call(l, in, code.returns_reference ? vm::kAnyValue | vm::kReference : code.return_type().possible);
    });
  });
  return true;
}

// Gives the pending call a callee that its target has turned out to be.
bool bind_callee(Lowering& l, const Callee& callee, Profile& profile) {
  FrameState call = *l.frames.pending();
  call.profile = &profile;
  if (!call.is_closure) {
    if (!prepare_known_call(l, call, callee.function)) return false;
    l.frames.set_word(key_of(l.frames.top_number(), frame_at::kFunction), l.b.pointer(callee.function));
  }
  call.target = {};
  *l.frames.pending() = call;
  return true;
}

void call_unknown(Lowering& l, const vm::Instr& in) {
  const FrameState call = *l.frames.pending();
  const Site& site = l.profile().site(call.begun_at);
  const std::vector<Callee> candidates = l.profile().targets(site).callees;
  for (const Callee& candidate : candidates) {
    Profile* profile = candidates.size() <= kMostInlinedCandidates ? l.callable_profile(candidate) : nullptr;
    if (profile == nullptr || !should_inline(l, *profile, call.argument_count)) continue;
    const CallTarget* target = l.request.linker.call_target(*profile, candidate, call.argument_count);
    if (target == nullptr) continue;
    Lowering::Fork other = l.fork({Cond::Eq, call.target, l.b.pointer(target)});
    if (!bind_callee(l, candidate, *profile) || !call_known(l, in, *profile)) l.run_handler();
    l.resume(std::move(other));
  }
  poll_once(l);
  link_call(l, in);
  l.frames.set_word(key_of(l.frames.top_number(), frame_at::kOpline),
                    l.b.binary(Op::Add, call.target, CallTarget::kInPlaceOfOpline));
  call_natively(l, l.b.load(Width::I64, call.target, offsetof(CallTarget, code), alias::kGlobals));
  finish_native_call(l, in, vm::kAnyValue | vm::kReference);
}

bool call_lowered_builtin(Lowering& l, const vm::Instr& in, const FrameState& call) {
  ir::Vector<Value> arguments;
  const uint32_t number = l.frames.top_number();
  for (uint32_t argument = 0; argument < call.argument_count; ++argument) {
    arguments.push_back(l.frames.find_ssa_var(key_of(number, frame_at::slot(argument))));
  }
  const Value result = call_builtin(l, call.function, arguments);
  if (!result) return false;
  for (uint32_t argument = 0; argument < call.argument_count; ++argument)
    l.drop(l.frames.vacate(key_of(number, frame_at::slot(argument))), false);
  l.frames.set_word(l.frames.here(frame_at::kCall), call.outer_call);
  pop_call(l);
  l.write(in.result, result);
  return true;
}

bool lower_call(Lowering& l, const vm::Instr& instr) {
  const vm::Instr in = instr;
  const FrameState* call = l.frames.pending();
  if (call == nullptr || !call->top_before) return false;
  if (vm::calls_may_be_observed() &&
      !expect_unobserved(l, l.frames.word(key_of(l.frames.top_number(), frame_at::kFunction))))
    return false;
  if (call->target) return call_unknown(l, in), true;
  if (call->profile != nullptr) return call_known(l, in, *call->profile);
  return !l.site().has_failed && has_lowering(l, call->function) && call_lowered_builtin(l, in, FrameState(*call));
}

bool lower_argument_count(Lowering& l, const vm::Instr& /*in*/) {
  return l.finish(l.integer(l.frames.word(l.frames.here(frame_at::kArgumentCount), Cell::Kind::Half)));
}

constexpr std::array kRules = std::to_array<RuleEntry>({
    {Opcode::FuncNumArgs, lower_argument_count},
    {Opcode::DoFcall, lower_call},
    {Opcode::DoUcall, lower_call},
    {Opcode::DoIcall, lower_call},
    {Opcode::DoFcallByName, lower_call},
});

}  // namespace

Rules call_rules() { return kRules; }

bool expect_unobserved(Lowering& l, Ref function) {
  if (l.site().has_failed) return false;
  l.guard(l.is_set(l.call(TJ_HELPER(vm::is_unobserved), reads(alias::kGlobals), function)), ExitKind::Unbound);
  return true;
}

void pop_call(Lowering& l) {
  Frames& frames = l.frames;
  const FrameState call = frames.frame(frames.top_number());
  if (const SlotKey holder = key_of(frames.top_number(), kHolderOffset); frames.find(holder) != nullptr)
    l.drop(frames.vacate(holder), true);
  frames.pop();
  frames.environment().current = call.caller;
  frames.set_word(l.global(vm::layout().stack_top), call.top_before);
}

void start_prologue(Lowering& l) {
  const vm::Code& code = l.code();
  const Callee& callee = l.request.callee;
  l.frames.current().argument_count = l.request.argument_count;
  Ref cache;
  if (callee.function != nullptr) {
    cache = l.address_of({vm::Binding::Kind::Cache, nullptr, callee.function});
    if (!cache) cache = l.call(TJ_HELPER(vm::run_time_cache), reads(ir::kNoMemory), l.b.pointer(callee.function));
  } else {
    cache = l.b.load(Width::I64, l.frames.word(l.frames.here(frame_at::kFunction)), vm::layout().function_cache,
                     ir::kNoMemory);
  }
  activate(l, code, cache);
  receive_arguments(l);
  if (l.request.inlines && is_worth_copying(l.profile())) return;
  l.frames.set_word(l.frames.here(frame_at::kOpline), l.b.pointer(code.opline(code.body_start)));
  l.frames.materialise();
  const void* const* cell = l.request.linker.body_cell(l.profile());
  if (cell == nullptr) return l.leave(l.b.pointer(code.opline(code.body_start)));
  l.end_with(Op::TailCall, {l.b.load(Width::I64, l.b.pointer(cell), 0, alias::kGlobals)});
}

}  // namespace tj::jit
