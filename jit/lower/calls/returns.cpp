// Returning, from an inlined frame or from the root.
#include "jit/lower/calls/calls.h"
#include "vm/helpers/frames.h"
#include "vm/helpers/release.h"
#include "vm/hooks/observers.h"

namespace tj::jit {
namespace {

using vm::Opcode;
namespace info = vm::call_info;
namespace frame_at = vm::frame_at;

// With more variables of unknown type than this, a helper releases them in less code.
constexpr uint32_t kMostUnknownVariables = 4;

void drop_variables(CallLowering& l) {
  for (uint32_t number = 0; number < l.code().variable_count; ++number) {
    l.drop(l.frames.vacate(l.frames.here(frame_at::slot(number))), true);
  }
}

// Gives the others, as vm::release_variables() wants them. A borrowed string needs no count for its last moment.
uint64_t forget_uncounted_variables(CallLowering& l) {
  uint64_t candidates = l.code().variable_count > vm::kLastCandidate ? uint64_t{1} << vm::kLastCandidate : 0;
  for (uint32_t number = 0; number < std::min(l.code().variable_count, vm::kLastCandidate); ++number) {
    const SlotKey key = l.frames.here(frame_at::slot(number));
    const Value held = l.frames.slot(key).value;
    if (may_be_counted(l.b.graph(), held) && (held.lender == kOwned || !held.is(vm::kString | vm::kUncounted))) {
      candidates |= uint64_t{1} << number;
      continue;
    }
    l.frames.vacate(key);
    l.frames.forget(key);
  }
  return candidates;
}

void return_to_inlining_caller(CallLowering& l, const vm::Instr& in, const Value& value) {
  Frames& frames = l.frames;
  const vm::Instr call = l.inlined_call();
  const FrameState frame = frames.current();
  if (frame.result != 0) {
    Value result = l.take(in.op1, value);
    result.is_unreported = result.may_be(kCollectable) && result.lender == kOwned;
    frames.put(frame.result, result);
  } else {
    l.discard_result(l.always(true));
  }
  drop_variables(l);
  pop_call(l);
  resume_caller(l, frame.base);
  l.in_caller([&] { frame.is_implicit ? return_implicitly(l) : l.go_to(call.next); });
}

void write_root_result(CallLowering& l, const vm::Instr& in, const Value& value) {
  const Ref place = l.frames.word(l.frames.here(frame_at::kReturnValue));
  const Condition is_wanted = l.is_set(place);
  const SlotKey key = l.frames.here(in.op1.number);
  const bool owns_it =
      in.op1.is_slot() && may_be_counted(l.b.graph(), value) && value.lender == (in.op1.is_variable() ? key : kOwned);
  l.commit();
  // A result that nobody wants goes to the scratch frame, which takes no branch.
  l.store({.base = l.b.select(is_wanted, place, l.scratch_frame()), .memory = Memory::Unknown}, value);
  if (!owns_it && may_be_counted(l.b.graph(), value)) {
    Value copy = value;
    copy.tag = l.b.select(is_wanted, value.tag, fixed_tag(l.b, vm::kNull));
    l.frames.own(copy);
  }
  if (!owns_it) {
    if (in.op1.is_temporary()) l.frames.vacate(key);
    return;
  }
  if (in.op1.is_temporary()) return l.discard_result(l.b.negate(is_wanted));
  // The variable's count has gone with the result, if there is one.
  l.frames.settle_lent_by(key);
  Value left = l.frames.slot(key).value;
  left.tag = l.b.select(is_wanted, fixed_tag(l.b, vm::kNull), left.tag);
  left.types |= vm::kNull;
  l.frames.put(key, left);
}

void return_from_root(CallLowering& l, const vm::Instr& in, const Value& value) {
  Frames& frames = l.frames;
  write_root_result(l, in, value);
  uint32_t unknown = 0;
  for (uint32_t number = 0; number < l.code().variable_count; ++number) {
    const Value& held = frames.slot(frames.here(frame_at::slot(number))).value;
    unknown += held.lender == kOwned && may_be_counted(l.b.graph(), held) && !held.payload ? 1 : 0;
  }
  const Ref frame = frames.current().base;
  const SlotKey current = l.global(vm::layout().current_frame);
  frames.set_word(current, frames.word(frames.here(frame_at::kPrevious)));
  frames.current().has_ended = true;
  if (unknown > kMostUnknownVariables) {
    const uint64_t candidates = forget_uncounted_variables(l);
    frames.materialise();
    l.call(TJ_HELPER(vm::release_variables), kRunsPhp, frame, l.b.integer(static_cast<int64_t>(candidates)));
  } else {
    drop_variables(l);
    frames.store(*frames.find(current));
    l.release_drops_now();
  }

  // A prologue has flags and arguments that may still lag.
  const SlotKey info_key = frames.here(frame_at::kCallInfo);
  const bool has_extra_arguments = l.request.shape.argument_count > l.code().parameter_count;
  if (has_extra_arguments) frames.materialise();
  frames.forget(info_key);
  const uint32_t extras = info::kHasSymbolTable | info::kFreeExtraArguments | info::kHasExtraNamed;
  const Condition has_extras = l.is(frames.word(info_key, Shadow::Kind::Half), Cond::AnyBits, extras);
  if (l.request.shape.repeats() && !has_extra_arguments) go_on_with_next_element(l, value, l.b.negate(has_extras));
  l.call_if(has_extras, {}, TJ_HELPER(vm::release_extras), kRunsPhp, frame);
  l.end_with(Op::Return);
}

bool lower_return(CallLowering& l, const vm::Instr& instr) {
  const vm::Instr in = instr;
  if (l.code().is_script) return false;
  if (l.site().has_failed) return l.decline(Decline::GuardsFailed);
  if (vm::calls_may_be_observed() && l.inline_depth() == 0)
    expect_unobserved(l, l.frames.word(l.frames.here(frame_at::kFunction)));
  const Value value = l.read(instr.op1);
  if (!value) return false;
  if (l.inline_depth() != 0) {
    return_to_inlining_caller(l, in, value);
  } else {
    return_from_root(l, in, value);
  }
  return true;
}

bool lower_check_result(CallLowering& l, const vm::Instr& in) {
  const vm::TypeRule rule = l.code().return_type();
  if (!in.op1.is_used() || l.code().returns_reference) return false;
  const bool converts = (rule.accepted & vm::kNumber) == vm::kDouble;
  const Value value = converts || rule.has_classes ? l.read_typed(in.op1) : l.read(in.op1);
  const Value checked = value ? check_type(l, value, rule, true) : value;
  if (!checked) return false;
  const bool was_converted = value.may_be(vm::kLong) && value.is(vm::kNumber) && checked.is(vm::kDouble);
  if (in.op1.is_constant()) {
    l.write(in.result, checked);
  } else if (!l.frames.slot(l.frames.here(in.op1.number)).value.is(vm::kAnyValue)) {
    // The engine unwraps a reference that takes more than a look at its type, which only its count could show.
    return !was_converted;
  } else if (was_converted) {
    l.frames.put(l.frames.here(in.op1.number), checked);
  }
  return true;
}

constexpr std::array kReturnRules =
    std::to_array<CallRule>({{Opcode::Return, lower_return, Decline::EndsFrame},
                             {Opcode::VerifyReturnType, lower_check_result, Decline::DeclaredType}});

}  // namespace

CallRules return_rules() { return kReturnRules; }

}  // namespace tj::jit
