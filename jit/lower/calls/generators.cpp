// yield, and foreach over a generator.
//
// A generator's own region ends at a yield, and resuming enters the one that starts after it. Where a loop always has
// the same small generator, that is inlined instead: its frame, which is on the heap, is pushed for each element.
#include "jit/lower/calls/calls.h"
#include "vm/helpers/iterators.h"

namespace tj::jit {
namespace {

using vm::Opcode;
namespace generator_at = vm::generator_at;
namespace frame_at = vm::frame_at;

Place field_of(Ref generator, int32_t offset) {
  return {.base = generator, .offset = offset, .memory = Memory::Iterated};
}
Ref word_of(CallLowering& l, Ref generator, int32_t offset) {
  return l.b.load(Width::I64, generator, offset, alias::kIterators);
}
Ref flags_of(CallLowering& l, Ref generator) {
  return l.b.load(Width::U8, generator, vm::layout().generator_flags, alias::kIterators);
}
void set_flags(CallLowering& l, Ref generator, Ref flags) {
  l.b.store(Width::U8, generator, vm::layout().generator_flags, flags, alias::kIterators);
}

// A generator's frame has the generator where other frames have the place of their result.
Ref running_generator(CallLowering& l) { return l.frames.word(l.frames.here(frame_at::kReturnValue)); }

Ref wrapper_of_loop(CallLowering& l) {
  return l.frames.find_ssa_var(l.frames.here(l.instr().op1.number), vm::kObject).payload;
}

uint32_t saved_index(const vm::Instr& yield) {
  return vm::layout().generator_saves_next_opline ? yield.next : yield.index;
}

void pop_generator(CallLowering& l) {
  const FrameState frame = l.frames.current();
  l.frames.pop();
  l.frames.environment().current = frame.caller;
  resume_caller(l, frame.base);
}

void yield_to_inlining_consumer(CallLowering& l, Ref generator, Value value, Value key) {
  Frames& frames = l.frames;
  frames.forget(frames.here(frame_at::kPrevious));
  frames.retire_dead();
  for (Shadow& shadow : frames.environment().shadows) {
    if (frame_of(shadow.key) == frames.current_number()) frames.store(shadow);
  }
  set_flags(l, generator, l.b.integer(0));
  pop_generator(l);
  value.lender = key.lender = kLentByHeap;
  value.is_unreported = key.is_unreported = false;
  l.in_caller([&] {
    const Ref wrapper = wrapper_of_loop(l);
    mark_element_reached(l, wrapper);
    take_element(l, wrapper, value, key);
  });
}

void store_key(CallLowering& l, Ref generator, const Value& key, bool is_automatic) {
  l.store(field_of(generator, generator_at::kKey), key);
  if (!key.is(vm::kLong)) return;
  const Ref largest = word_of(l, generator, generator_at::kLargestKey);
  const Ref larger = is_automatic ? key.payload : l.b.select({Cond::Gt, key.payload, largest}, key.payload, largest);
  l.b.store(Width::I64, generator, generator_at::kLargestKey, larger, alias::kIterators);
}

bool lower_yield(CallLowering& l, const vm::Instr& in) {
  const bool is_inlined = l.inline_depth() != 0;
  if (l.code().returns_reference || l.site().runs_destructors || (is_inlined && l.frames.pending() != nullptr))
    return false;
  const Ref generator = running_generator(l);
  l.guard(l.is(flags_of(l, generator), Cond::NoBits, generator_at::kForcedClose), ExitKind::Routine);
  // The generator takes the operands. Its other temporaries stay behind in its frame and in its calls.
  l.report_suspects(in.index, [&](SlotKey key) {
    const auto is_operand = [&](const vm::Operand& operand) {
      return operand.is_temporary() && key == l.frames.here(operand.number);
    };
    return frame_of(key) >= l.frames.current_number() && !is_operand(in.op1) && !is_operand(in.op2);
  });
  l.clear(field_of(generator, generator_at::kValue), l.null(), ExitKind::Discard);
  l.clear(field_of(generator, generator_at::kKey), l.null(), ExitKind::Discard);
  Value value = in.op1.is_used() ? l.read(in.op1) : l.null();
  Value key = in.op2.is_used() ? l.read_typed(in.op2)
                               : l.integer(l.b.binary(Op::Add, word_of(l, generator, generator_at::kLargestKey), 1));
  if (!value || !key || !is_one_kind(key.types)) return false;

  value = l.frames.own(l.take(in.op1, value));
  key = l.frames.own(l.take(in.op2, key));
  l.store(field_of(generator, generator_at::kValue), value);
  store_key(l, generator, key, !in.op2.is_used());
  if (in.result.is_slot()) l.write(in.result, l.null());
  const Ref send_target = in.result.is_slot() ? l.frames.address(l.frames.here(in.result.number)) : l.b.integer(0);
  l.b.store(Width::I64, generator, generator_at::kSendTarget, send_target, alias::kIterators);
  l.frames.current().live |= l.profile().flow.live_variables(in.next);
  l.frames.set_word(l.frames.here(frame_at::kOpline), l.opline_at(saved_index(in)));
  if (is_inlined) {
    yield_to_inlining_consumer(l, generator, value, key);
    return true;
  }
  l.frames.materialise();
  l.end_with(Op::Return);
  return true;
}

// The handler frees the frame.
bool lower_generator_return(CallLowering& l, const vm::Instr& /*in*/) {
  if (l.inline_depth() == 0) return false;
  const Ref generator = running_generator(l);
  l.call_handler();
  l.frames.environment().current = l.frames.current().caller;
  l.frames.pop();
  l.frames.assume_word(l.global(vm::layout().current_frame), l.frames.current().base);
  l.in_caller([&] {
    l.call(TJ_HELPER(vm::finish_resuming), kRunsPhp, generator);
    l.frames.forget_after_call();
    Lowering::Fork has_ended = l.fork(l.has_thrown());
    l.throw_from_opline();
    l.resume(std::move(has_ended));
    l.go_to(l.instr().target);
  });
  return true;
}

// Those from which it has been seen to go on.
ir::Vector<vm::Instr> resumed_yields(const Profile& profile) {
  ir::Vector<vm::Instr> yields;
  for (uint32_t index = 0; index < profile.code.size; ++index) {
    if (!profile.is_recorded(index)) continue;
    const vm::Instr in = profile.code.decode(index);
    const Site& site = profile.site(index);
    if (in.opcode == Opcode::YieldFrom || (in.opcode == Opcode::Yield && (site.has_failed || site.runs_destructors)))
      return {};
    if (in.opcode == Opcode::Yield && profile.is_recorded(in.next)) yields.push_back(in);
  }
  return yields;
}

// Ends the path.
void inline_generator(CallLowering& l, Ref generator, Profile& profile, std::span<const vm::Instr> yields) {
  const Ref frame = word_of(l, generator, generator_at::kFrame);
  l.guard(l.is_set(frame));
  const Ref function = l.b.load(Width::I64, frame, frame_at::kFunction, ir::kNoMemory);
  l.guard({Cond::Eq, l.b.load(Width::I64, function, vm::function_at::kScope, ir::kNoMemory),
           l.addresses.of(profile.code.scope)});
  const Ref other_flags = l.b.binary(Op::And, flags_of(l, generator), ~generator_at::kAtFirstYield);
  l.guard(l.is(l.b.binary(Op::Or, other_flags, word_of(l, generator, generator_at::kFrozenCalls)), Cond::Eq, 0));
  const Ref offset =
      l.b.binary(Op::Sub, l.b.load(Width::I64, frame, frame_at::kOpline, alias::kFrames), l.opcodes_of(profile));
  const auto is_at = [&](const vm::Instr& yield) {
    return l.is(offset, Cond::Eq, int64_t{saved_index(yield)} << vm::kOplineShift);
  };
  Ref is_known = l.b.integer(0);
  for (const vm::Instr& yield : yields) is_known = l.b.binary(Op::Or, is_known, l.b.compare(is_at(yield)));
  l.guard(l.is_set(is_known), ExitKind::NewPath);

  l.commit();
  const Ref fiber =
      l.b.load(Width::I64, l.addresses.in_engine(vm::layout().globals), vm::layout().active_fiber, alias::kGlobals);
  set_flags(l, generator,
            l.b.select(l.is_set(fiber), l.b.integer(generator_at::kRunning | generator_at::kInFiber),
                       l.b.integer(generator_at::kRunning)));
  Frames& frames = l.frames;
  const Ref consumer = frames.current().base;
  frames.set_word(frames.here(frame_at::kOpline), l.this_opline());
  frames.push({.base = frame,
               .profile = &profile,
               .is_running = true,
               .caller = static_cast<uint8_t>(frames.current_number()),
               .is_implicit = true});
  frames.environment().current = frames.top_number();
  frames.assume_word(frames.here(frame_at::kCall), l.b.integer(0));
  frames.assume_word(frames.here(frame_at::kReturnValue), generator);
  frames.set_word(frames.here(frame_at::kPrevious), consumer);
  frames.set_word(l.global(vm::layout().current_frame), frame);
  l.enter(profile, [&] {
    for (const vm::Instr& yield : yields) {
      std::optional<Lowering::Fork> other;
      if (&yield != &yields.back()) other = l.fork(is_at(yield));
      l.move_to(yield.next);
      frames.set_word(frames.here(frame_at::kOpline), l.addresses.in(profile.code, profile.code.opline(yield.next)));
      l.begin_body();
      if (other) l.resume(std::move(*other));
    }
  });
}

void take_yielded(CallLowering& l, Ref wrapper, Ref generator) {
  mark_element_reached(l, wrapper);
  const Value value = l.load(field_of(generator, generator_at::kValue), l.site().target, false);
  const bool has_key = l.instr().result.is_slot();
  take_element(l, wrapper, value,
               has_key ? l.load(field_of(generator, generator_at::kKey), l.site().data, false) : Value{});
}

void resume_by_helper(CallLowering& l, Ref wrapper) {
  const vm::Instr& in = l.instr();
  l.commit();
  l.frames.set_word(l.frames.here(frame_at::kOpline), l.this_opline());
  l.materialise();
  const Ref holder = l.choose(
      must_move_on(l, wrapper), [&] { return l.call(TJ_HELPER(vm::advance_generator), kRunsPhp, wrapper); },
      [&] { return l.call(TJ_HELPER(vm::current_generator), kRunsPhp, wrapper); }, Rare::Else);
  l.frames.forget_after_call();
  Lowering::Fork has_none = l.fork(l.is_set(holder));
  take_yielded(l, wrapper_of_loop(l), holder);
  l.resume(std::move(has_none));
  Lowering::Fork has_ended = l.fork(l.has_thrown());
  l.throw_from_opline();
  l.resume(std::move(has_ended));
  l.go_to(in.target);
}

constexpr std::array kGeneratorRules = std::to_array<CallRule>(
    {{Opcode::Yield, lower_yield}, {Opcode::GeneratorReturn, lower_generator_return, Decline::EndsFrame}});

}  // namespace

CallRules generator_rules() { return kGeneratorRules; }

bool fetch_from_generator(CallLowering& l, Ref wrapper) {
  const std::span functions = l.targets().callees();
  Profile* profile =
      functions.size() == 1 && !l.site().has(Site::kManyTargets) ? l.callable_profile(functions[0]) : nullptr;
  const ir::Vector<vm::Instr> yields =
      profile != nullptr && should_inline_generator(l, *profile) ? resumed_yields(*profile) : ir::Vector<vm::Instr>{};
  if (yields.empty()) {
    resume_by_helper(l, wrapper);
    return true;
  }

  const Ref generator = l.b.load(Width::I64, wrapper, vm::iterator_at::kObject, ir::kNoMemory);
  Lowering::Fork has_moved = l.fork(must_move_on(l, wrapper));
  inline_generator(l, generator, *profile, yields);
  l.resume(std::move(has_moved));
  l.guard(l.is(word_of(l, generator, generator_at::kDelegate), Cond::Eq, 0));
  take_yielded(l, wrapper, generator);
  return true;
}

}  // namespace tj::jit
