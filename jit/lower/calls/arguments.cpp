// Sending arguments: by value, by reference and by name.
#include <algorithm>

#include "jit/lower/calls/calls.h"

namespace tj::jit {
namespace {

using vm::Opcode;
namespace info = vm::call_info;
namespace frame_at = vm::frame_at;

bool is_skipped(CallLowering& l, uint32_t argument) {
  const Shadow* shadow = l.frames.find(argument_key(l, argument));
  return shadow != nullptr && shadow->value.is(vm::kUndef);
}

// The argument that the opline is about, counted from 1; 0 if only the engine can place it.
uint32_t argument_number(CallLowering& l, const vm::Instr& in) {
  const FrameState* call = l.frames.pending();
  if (call == nullptr || !in.op2.is_constant()) return call != nullptr ? in.op2.number : 0;
  const std::string_view name = vm::view(vm::string_of(in.op2.constant));
  for (uint32_t number = 1; call->profile != nullptr && number <= call->profile->code.parameter_count; ++number) {
    if (call->profile->code.variable_name(number - 1) == name)
      return number > call->argument_count || is_skipped(l, number) ? number : 0;
  }
  return 0;
}

// A named argument may add to the call's arguments, and leaves those that it skips undefined.
void put_argument(CallLowering& l, uint32_t argument, const Value& value) {
  Frames& frames = l.frames;
  const uint32_t count = frames.pending()->argument_count;
  if (l.instr().op2.is_constant() && argument > count) {
    for (uint32_t skipped = count + 1; skipped < argument; ++skipped) {
      frames.put(argument_key(l, skipped), l.undefined());
    }
    const SlotKey flags = key_of(frames.top_number(), frame_at::kCallInfo);
    if (argument > count + 1) {
      frames.set_word(flags, l.b.binary(Op::Or, frames.word(flags, Shadow::Kind::Half), info::kMayHaveSkipped),
                      Shadow::Kind::Half);
    }
    set_argument_count(l, argument);
  }
  frames.put(argument_key(l, argument), value);
}

bool lower_fill_skipped(CallLowering& l, const vm::Instr& /*in*/) {
  const FrameState* call = l.frames.pending();
  if (call != nullptr && !call->top_before) {
    const Ref flags = l.frames.word(key_of(l.frames.top_number(), frame_at::kCallInfo), Shadow::Kind::Half);
    l.guard(l.is(flags, Cond::NoBits, info::kMayHaveSkipped));
    return true;
  }
  // Only a known user function gets named arguments here.
  if (call == nullptr || call->profile == nullptr) return call != nullptr;
  const vm::Code& code = call->profile->code;
  for (uint32_t argument = 1; argument <= std::min(call->argument_count, code.body_start); ++argument) {
    if (!is_skipped(l, argument)) continue;
    const vm::Instr receive = code.decode(argument - 1);
    const Value initial = receive.opcode == Opcode::RecvInit ? l.constant(receive.op2.constant) : Value{};
    if (!initial || code.parameter_is_reference(argument - 1)) return false;
    l.frames.put(argument_key(l, argument), initial);
  }
  return true;
}

// A function's recording has the types of all its callers. A guard here lets an inlined copy drop those of the others.
bool is_worth_a_guard(CallLowering& l, uint32_t argument) {
  const FrameState& call = *l.frames.pending();
  if (call.profile == nullptr) return call.function != nullptr && has_lowering(l, call.function);
  const Profile& callee = *call.profile;
  if (argument > std::min(callee.code.parameter_count, callee.code.body_start)) return false;
  const vm::TypeSet sent = l.site().op1.values();
  return is_one_kind(sent) && (callee.site(argument - 1).op1.values() & ~sent) != 0 &&
         should_inline(l, callee, call.argument_count);
}

bool lower_send(CallLowering& l, const vm::Instr& in) {
  const uint32_t argument = argument_number(l, in);
  if (argument == 0) return false;
  std::optional<bool> by_reference = in.opcode == Opcode::SendRef;
  if (in.opcode == Opcode::SendFuncArg) {
    by_reference = l.frames.pending()->sends_by_reference;
  } else if (in.opcode != Opcode::SendRef && in.opcode != Opcode::SendVal && in.opcode != Opcode::SendVar) {
    by_reference = goes_by_reference(l, argument);
  }
  if (by_reference == true &&
      (in.opcode == Opcode::SendRef || in.opcode == Opcode::SendVarEx || in.opcode == Opcode::SendFuncArg)) {
    const Value reference = reference_to(l, l.variable(in.op1), l.site().op1);
    if (!reference) return false;
    l.consume(in.op1);
    put_argument(l, argument, reference);
    return true;
  }
  if (by_reference != false) return false;
  const Value value = is_worth_a_guard(l, argument) ? l.read_typed(in.op1) : l.read(in.op1);
  if (!value) return false;
  put_argument(l, argument, l.take(in.op1, value));
  return true;
}

// The call's flag tells the fetches of the argument whether they read or write.
bool lower_check_argument(CallLowering& l, const vm::Instr& in) {
  const uint32_t argument = argument_number(l, in);
  const std::optional<bool> by_reference = argument != 0 ? goes_by_reference(l, argument) : std::nullopt;
  if (!by_reference) return false;
  const SlotKey key = key_of(l.frames.top_number(), frame_at::kCallInfo);
  const Ref flags = l.frames.word(key, Shadow::Kind::Half);
  const FrameState& call = *l.frames.pending();
  // In a call that was begun here it is clear until an argument has gone by reference.
  if (*by_reference) {
    l.frames.set_word(key, l.b.binary(Op::Or, flags, info::kSendByReference), Shadow::Kind::Half);
  } else if (!call.top_before || call.sends_by_reference == true) {
    l.frames.set_word(key, l.b.binary(Op::And, flags, ~info::kSendByReference), Shadow::Kind::Half);
  }
  l.frames.pending()->sends_by_reference = by_reference;
  return true;
}

constexpr std::array kArgumentRules = std::to_array<CallRule>({
    {Opcode::SendVal, lower_send, Decline::UnusualArgument},
    {Opcode::SendValEx, lower_send, Decline::UnusualArgument},
    {Opcode::SendVar, lower_send, Decline::UnusualArgument},
    {Opcode::SendVarEx, lower_send, Decline::UnusualArgument},
    {Opcode::SendVarNoRefEx, lower_send, Decline::UnusualArgument},
    {Opcode::SendFuncArg, lower_send, Decline::UnusualArgument},
    {Opcode::SendRef, lower_send, Decline::UnusualArgument},
    {Opcode::SendUser, lower_send, Decline::UnusualArgument},
    {Opcode::CheckFuncArg, lower_check_argument, Decline::UnusualArgument},
    {Opcode::CheckUndefArgs, lower_fill_skipped, Decline::UnusualArgument},
});

}  // namespace

CallRules argument_rules() { return kArgumentRules; }

std::optional<bool> goes_by_reference(CallLowering& l, uint32_t argument) {
  const FrameState& call = *l.frames.pending();
  if (call.target || call.has_recorded_class) return false;
  if (call.function != nullptr) return vm::takes_by_reference(call.function, argument);
  if (call.profile != nullptr) return call.profile->code.parameter_is_reference(argument - 1);
  if (l.site().has(Site::kByReference) || argument > vm::function_at::kQuickArguments) return std::nullopt;
  const Ref function = l.frames.word(key_of(l.frames.top_number(), frame_at::kFunction));
  const Ref flags = l.b.load(Width::U32, function, vm::function_at::kArgumentFlags, alias::kGlobals);
  l.guard(l.is(flags, Cond::NoBits, vm::function_at::by_reference_bits(argument)));
  return false;
}

SlotKey argument_key(CallLowering& l, uint32_t argument) {
  return key_of(l.frames.top_number(), frame_at::slot(argument - 1));
}

void set_argument_count(CallLowering& l, uint32_t count) {
  l.frames.set_word(key_of(l.frames.top_number(), frame_at::kArgumentCount), l.b.integer(count), Shadow::Kind::Half);
  l.frames.pending()->argument_count = count;
}

}  // namespace tj::jit
