// Starting and ending a callee's frame. The caller does the callee's RECV run, where it knows the arguments' types.
#include <algorithm>

#include "jit/lower/calls/calls.h"
#include "vm/abi/stacks.h"
#include "vm/helpers/arrays.h"
#include "vm/helpers/implicit_calls.h"

namespace tj::jit {
namespace {

using vm::Opcode;
namespace info = vm::call_info;
namespace frame_at = vm::frame_at;

// The engine keeps arguments that have no parameter after the temporaries.
void move_extra_arguments(CallLowering& l, const vm::Code& code, uint32_t argument_count) {
  Frames& frames = l.frames;
  const uint32_t number = frames.top_number();
  const uint32_t distance = code.variable_count + code.temporary_count - code.parameter_count;
  for (uint32_t argument = argument_count; argument-- > code.parameter_count && distance != 0;) {
    const Value value = frames.vacate(key_of(number, frame_at::slot(argument)));
    frames.put(key_of(number, frame_at::slot(argument + distance)), value);
  }
  const SlotKey key = key_of(number, frame_at::kCallInfo);
  frames.set_word(key, l.b.binary(Op::Or, frames.word(key, Shadow::Kind::Half), info::kFreeExtraArguments),
                  Shadow::Kind::Half);
}

// The frame keeps them too, for backtraces and func_get_args().
Value collect_extra_arguments(CallLowering& l) {
  const vm::Code& code = l.code();
  const uint32_t count = l.frames.current().argument_count - code.parameter_count;
  const auto key_at = [&](uint32_t number) {
    return l.frames.here(frame_at::slot(code.variable_count + code.temporary_count + number));
  };
  const vm::TypeRule rule = code.parameter_type(code.parameter_count);
  for (uint32_t number = 0; number < count; ++number) {
    if (rule.declaration != nullptr && !l.frames.slot(key_at(number)).value.is(rule.accepted)) return {};
    l.frames.store(l.frames.slot(key_at(number)));
  }
  return l.counted(l.call(TJ_HELPER(vm::list_of), kAllocates, l.frames.address(key_at(0)), l.b.integer(count)),
                   vm::kCountedArrayTag);
}

bool receive(CallLowering& l, const vm::Instr& in) {
  const SlotKey key = l.frames.here(in.result.number);
  const uint32_t parameter = in.op1.number - 1;
  const bool is_passed = parameter < l.frames.current().argument_count;
  if (in.opcode == Opcode::RecvVariadic) {
    const Value rest = is_passed ? collect_extra_arguments(l) : l.empty_array();
    if (rest) l.frames.put(key, rest);
    return static_cast<bool>(rest);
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
  const Value checked = value ? check_type(l, value, rule, true) : value;
  if (!checked) return false;
  if (checked.is(value.types) && checked.types != vm::kDouble) return true;
  if (value.is(vm::kDouble) || !value.is(vm::kNumber)) return true;
  if (l.code().parameter_is_reference(parameter)) return false;
  l.frames.put(key, checked);
  return true;
}

// See vm::run_until_returned().
void forget_released_closure(CallLowering& l) {
  const uint32_t number = l.frames.top_number();
  const Ref flags = l.b.load(Width::U32, l.frames.frame(number).base, frame_at::kCallInfo, alias::kFrames);
  Value& closure = l.frames.find(key_of(number, kHolderOffset))->value;
  closure.tag = l.b.select(l.is(flags, Cond::NoBits, info::kClosure), fixed_tag(l.b, vm::kNull), closure.tag);
  closure.types |= vm::kNull;
}

}  // namespace

void start_frame(CallLowering& l, const vm::Code& code, Ref cache) {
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
    Shadow& shadow = frames.slot(frames.here(frame_at::slot(variable)), vm::kAnyValue | vm::kReference);
    shadow.value.is_unreported = false;
    if (variable >= std::min(argument_count, code.parameter_count)) {
      shadow = {.key = shadow.key, .content = Shadow::Content::Garbage, .value = l.undefined()};
    } else if (shadow.tag_lags()) {
      shadow.content = Shadow::Content::Garbage;
    }
  }
  frames.set_word(frames.here(frame_at::kOpline), l.addresses.in(code, code.opline(code.body_start)));
  frames.set_word(frames.here(frame_at::kCall), l.b.integer(0));
  frames.set_word(frames.here(frame_at::kCache), cache);
  frames.set_word(l.global(vm::layout().current_frame), frame.base);
  frames.set_word(l.global(vm::layout().stack_top), l.b.binary(Op::Add, frame.base, code.frame_bytes(argument_count)));
}

void receive_arguments(CallLowering& l) {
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

void link_call(CallLowering& l, SlotKey result) {
  Frames& frames = l.frames;
  const uint32_t number = frames.top_number();
  const FrameState call = frames.frame(number);
  l.commit();
  l.note_saving(price::kCallSaved);
  frames.frame(number).result = result;
  frames.set_word(frames.here(frame_at::kOpline), l.this_opline());
  frames.set_word(frames.here(frame_at::kCall), call.outer_call);
  frames.set_word(key_of(number, frame_at::kPrevious), frames.current().base);
  frames.set_word(key_of(number, frame_at::kReturnValue), result != 0 ? frames.address(result) : l.b.integer(0));

  // A $this that the caller keeps for as long as the call lasts needs no count of the frame's own.
  const SlotKey holder = key_of(number, kHolderOffset);
  const Shadow* held = frames.find(holder);
  if (held == nullptr || call.is_closure ||
      (call.is_implicit && vm::holds_object_unseen(l.instr().opline, call.function)))
    return;
  const Lender lender = held->value.lender;
  if (lender != kLentForGood &&
      (!is_slot_lender(lender) || (frames.is_variable(lender) && frames.is_exposed(frame_of(lender)))))
    return;
  frames.vacate(holder);
  frames.frame(number).self_lender = lender;
  const SlotKey flags = key_of(number, frame_at::kCallInfo);
  frames.set_word(flags, l.b.integer(info::kHasThis | (call.is_implicit ? info::kTop : 0)), Shadow::Kind::Half);
}

void call_natively(CallLowering& l, Ref code) {
  l.materialise_for_call();
  l.b.emit({.op = Op::CallRegion, .alias = ir::kAllMemory}, {l.frames.frame(l.frames.top_number()).base, code});
}

void call_body(CallLowering& l, const void* const* cell) {
  l.frames.set_word(l.frames.here(frame_at::kOpline), l.opline_at(l.code().body_start));
  call_natively(l, l.b.load(Width::I64, l.addresses.of_cell(cell), 0, alias::kGlobals));
}

void pop_native_call(CallLowering& l) {
  Frames& frames = l.frames;
  const SlotKey result = frames.frame(frames.top_number()).result;
  if (frames.frame(frames.top_number()).is_closure) forget_released_closure(l);
  pop_call(l);
  frames.assume_word(l.global(vm::layout().current_frame), frames.current().base);
  frames.find(l.global(vm::layout().stack_top))->stored_payload = {};
  frames.forget_after_call();
  frames.assume_word(frames.here(frame_at::kOpline), l.this_opline());
  if (result != 0) frames.forget(result);
}

// The engine must never be left with a frame that has ended.
void resume_caller(CallLowering& l, Ref ended_frame) {
  Frames& frames = l.frames;
  const SlotKey key = l.global(vm::layout().current_frame);
  const Ref stored = frames.find(key)->stored_payload;
  if (!stored || stored == ended_frame) {
    frames.set_word(key, stored ? frames.current().base : frames.frame(0).base);
    frames.store(*frames.find(key));
  }
  frames.set_word(key, frames.current().base);
}

void poll_once(CallLowering& l) {
  if (std::exchange(l.frames.environment().has_polled, true)) return;
  l.poll_interrupt();
  l.b.emit({.op = Op::GuardStack,
            .snapshot = l.exit_before(ExitKind::Routine),
            .imm = reinterpret_cast<int64_t>(&vm::native_stack().limit_for_calls)},
           {});
}

void pop_call(CallLowering& l) {
  Frames& frames = l.frames;
  const FrameState call = frames.frame(frames.top_number());
  if (const SlotKey holder = key_of(frames.top_number(), kHolderOffset); frames.find(holder) != nullptr)
    l.drop(frames.vacate(holder), true);
  frames.pop();
  frames.environment().current = call.caller;
  frames.set_word(l.global(vm::layout().stack_top), call.top_before);
}

void start_prologue(CallLowering& l) {
  const vm::Code& code = l.code();
  const Callee& callee = l.request.callee;
  l.frames.current().argument_count = l.request.shape.argument_count;
  if (l.request.shape.driver != vm::Driver::None) borrow_driven_arguments(l);
  Ref cache;
  if (callee.function != nullptr) {
    cache = l.run_time_cache_of(callee.function);
  } else {
    cache = l.b.load(Width::I64, l.frames.word(l.frames.here(frame_at::kFunction)), vm::layout().function_cache,
                     ir::kNoMemory);
  }
  start_frame(l, code, cache);
  receive_arguments(l);
  if (should_inline_body(l)) return;
  count_missed_body(l);
  l.frames.set_word(l.frames.here(frame_at::kOpline), l.addresses.in(code, code.opline(code.body_start)));
  l.frames.materialise();
  const void* const* cell = l.request.linker.body_cell(l.profile());
  if (cell == nullptr) return l.leave(l.addresses.in(code, code.opline(code.body_start)));
  l.end_with(Op::TailCall, {l.b.load(Width::I64, l.addresses.of_cell(cell), 0, alias::kGlobals)});
}

}  // namespace tj::jit
