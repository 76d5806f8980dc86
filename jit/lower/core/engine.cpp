// Oplines that go to the engine's own handler: any opcode can, so a rule is only ever a speed-up.
#include "jit/lower/core/lowering.h"
#include "vm/abi/handlers.h"
#include "vm/helpers/builtin_calls.h"
#include "vm/helpers/dynamic_calls.h"
#include "vm/helpers/frames.h"

namespace tj::jit {
namespace {

using vm::Opcode;

// Whether the handler may go on in another frame, which a plain call to it could not follow.
bool may_enter_frame(const vm::Instr& in, const FrameState* call) {
  if (in.is_call()) {
    return in.opcode != Opcode::DoIcall && (call == nullptr || call->function == nullptr || call->profile != nullptr);
  }
  const bool may_run_hook = (in.opcode == Opcode::FetchObjR || in.opcode == Opcode::FetchObjFuncArg) &&
                            vm::layout().class_hooked_properties != 0;
  return may_run_hook || in.opcode == Opcode::IncludeOrEval;
}

bool takes_named_callable(const vm::Instr& in, const Site& site) {
  return (in.opcode == Opcode::InitUserCall || in.opcode == Opcode::InitDynamicCall) &&
         (in.op2.is_constant() || (site.op2.direct & (vm::kString | vm::kArray)) != 0);
}

// These can end the frame, so the interpreter does them.
bool may_end_frame(Opcode opcode) {
  using enum Opcode;
  return opcode == Return || opcode == ReturnByRef || opcode == GeneratorReturn || opcode == GeneratorCreate ||
         opcode == FastRet || opcode == HandleException;
}

// These may move the call's frame, and change how many arguments it has.
bool reshapes_call(const vm::Instr& in) {
  using enum Opcode;
  const bool sends = in.opcode == SendVal || in.opcode == SendValEx || in.opcode == SendVar || in.opcode == SendVarEx ||
                     in.opcode == SendRef || in.opcode == SendVarNoRef || in.opcode == SendVarNoRefEx ||
                     in.opcode == SendFuncArg || in.opcode == CheckFuncArg || in.opcode == SendUser;
  return sends || in.opcode == SendUnpack || in.opcode == SendArray || in.opcode == CheckUndefArgs;
}

bool fetches_part_for_writing(Opcode opcode) {
  using enum Opcode;
  return opcode == FetchDimW || opcode == FetchDimRw || opcode == FetchDimUnset || opcode == FetchObjW ||
         opcode == FetchObjRw || opcode == FetchObjUnset || opcode == FetchStaticPropW || opcode == FetchStaticPropRw;
}

// For a typed property that has no value yet, and for a foreach over what cannot be iterated.
bool may_give_undefined(Opcode opcode) {
  return opcode == Opcode::FetchStaticPropIs || opcode == Opcode::FeResetR || opcode == Opcode::FeResetRw;
}

}  // namespace

Ref Lowering::emit_handler_call() {
  const vm::Instr& in = instr();
  const Ref frame = frames.current().base;
  const Ref opline = this_opline();
  const FrameState* pending = frames.pending();
  if (may_enter_frame(in, pending)) return call(TJ_HELPER(run_nested), kRunsPhp, frame, opline);
  if (takes_named_callable(in, site())) return call(TJ_HELPER(vm::begin_call_of_callable), kRunsPhp, frame, opline);
  return b.emit({.op = Op::CallHandler,
                 .imm = reinterpret_cast<int64_t>(vm::handler_function(in.opline)),
                 .alias = ir::kAllMemory,
                 .name = vm::opcode_name(in.opcode)},
                {frame, opline});
}

Ref Lowering::emit_builtin_call(const void* builtin) {
  const vm::Operand& target = instr().result;
  const FrameState call = *frames.pending();
  const Ref frame = frames.current().base;
  const SlotKey current = global(vm::layout().current_frame);
  frames.set_word(frames.here(vm::frame_at::kOpline), this_opline());
  frames.set_word(frames.here(vm::frame_at::kCall), call.outer_call);
  frames.set_word(key_of(frames.top_number(), vm::frame_at::kPrevious), frame);
  frames.set_word(current, call.base);
  frames.materialise_for_call();
  const auto clear = [&](Ref base, int32_t offset) {
    b.store(Width::U32, base, offset + vm::zval_at::kTag, fixed_tag(b, vm::kNull), alias::kFrames);
    return b.binary(Op::Add, base, offset);
  };
  const Ref unwanted = clear(call.base, vm::kUnwantedResultOffset);
  const Ref place = target.is_slot() ? clear(frame, static_cast<int32_t>(target.number)) : unwanted;
  b.emit({.op = Op::Call,
          .imm = reinterpret_cast<int64_t>(builtin),
          .alias = ir::kAllMemory,
          .name = vm::describe(call.function).name.data()},
         {call.base, place});
  const Ref next = this->call(TJ_HELPER(vm::end_builtin_call), kRunsPhp, call.base);
  frames.assume_word(current, frame);
  return next;
}

void Lowering::push_engine_call() {
  frames.push(
      {.base = frames.word(frames.here(vm::frame_at::kCall)), .caller = static_cast<uint8_t>(frames.current_number())});
}

void Lowering::count_opline(int32_t counter) {
  if (request.coverage == nullptr) return;
  const Ref counters = addresses.of_cell(request.coverage);
  const Ref count = b.load(Width::I64, counters, counter * 8, alias::kScratch);
  b.store(Width::I64, counters, counter * 8, b.binary(Op::Add, count, 1), alias::kScratch);
}

// The handler frees its temporaries and a built-in's arguments without telling the cycle collector.
Ref Lowering::call_handler(const void* builtin) {
  const vm::Instr& in = instr();
  ++result.engine_calls;
  const bool is_nested = site().has(Site::kUserCallee) || in.opcode == Opcode::IncludeOrEval;
  note_saving(-price::kOplineSaved - (is_nested ? price::kNestedCall : price::kHandlerCall));
  if (builtin == nullptr) count_opline(1 + static_cast<int32_t>(in.opcode));
  in.is_call() ? materialise_for_call() : materialise();
  const bool takes_arguments = frames.pending() != nullptr && (in.is_call() || reshapes_call(in));
  report_suspects(in.index, [&](SlotKey key) {
    const auto is_operand = [&](const vm::Operand& operand) {
      return operand.is_temporary() && key == frames.here(operand.number);
    };
    // A return from a finally block frees the result that was on its way, which is no operand of this opline.
    if (in.opcode == Opcode::DiscardException) return frame_of(key) == frames.current_number();
    return is_operand(in.op1) || is_operand(in.op2) || is_operand(in.data) ||
           (takes_arguments && frame_of(key) == frames.top_number());
  });
  clear_early_frees(false);
  const Ref next = builtin != nullptr ? emit_builtin_call(builtin) : emit_handler_call();
  frames.forget_after_call();
  forget_operands();
  return next;
}

void Lowering::forget_operands() {
  commit();
  for (vm::Instr in = instr();; in = code().decode(in.next)) {
    const auto forget = [&](const vm::Operand& operand, bool is_written) {
      if (operand.is_temporary() || (operand.is_variable() && is_written)) frames.forget(frames.here(operand.number));
    };
    forget(in.op1, in.op1.is_variable() && in.may_write_op1());
    forget(in.op2, in.may_write_op2());
    forget(in.data, in.may_write_data());
    forget(in.result, true);
    const bool repeats = in.opcode == Opcode::RecvInit || in.opcode == Opcode::BindGlobal;
    if (!repeats || code().decode(in.next).opcode != in.opcode) break;
  }
  const vm::Instr& in = instr();
  if (fetches_part_for_writing(in.opcode)) frames.slot(frames.here(in.result.number), vm::kAnyVariable | vm::kIndirect);
  if (may_give_undefined(in.opcode)) {
    const vm::TypeSet types = in.opcode == Opcode::FeResetRw ? vm::kAnyVariable : vm::kAnyValue | vm::kUndef;
    frames.slot(frames.here(in.result.number), types);
  }

  const bool ends_call = in.is_call() || in.opcode == Opcode::CallableConvert;
  if (!ends_call && !reshapes_call(in) && !in.begins_call()) return;
  const SlotKey call_key = frames.here(vm::frame_at::kCall);
  const SlotKey top_key = global(vm::layout().stack_top);
  const FrameState call = frames.pending() != nullptr && !in.begins_call() ? *frames.pending() : FrameState{};
  frames.forget(call_key);
  frames.forget(top_key);
  if (call.base) frames.pop();
  if (ends_call && call.top_before) {
    frames.assume_word(call_key, call.outer_call);
    frames.assume_word(top_key, call.top_before);
  }
}

Condition Lowering::is_up_to_date() {
  const uint32_t* generation = request.linker.generation();
  return is(b.load(Width::U32, addresses.of_cell(generation), 0, alias::kBindings), Cond::Eq, *generation);
}

// A precaution may have been taken in the handler, and this code was compiled without it.
ir::SnapshotId Lowering::exit_after_handler(Ref next) {
  frames.set_word(frames.here(vm::frame_at::kOpline), next);
  const ir::SnapshotId exit = frames.snapshot({&profile(), instr().index, instr().next, ExitKind::Thrown});
  frames.forget(frames.here(vm::frame_at::kOpline));
  b.guard(is_up_to_date(), exit);
  return exit;
}

void Lowering::expect_opline(Ref next, uint32_t index) {
  b.guard({Cond::Eq, next, opline_at(index)}, exit_after_handler(next));
}

void Lowering::hand_over_if(Condition test) {
  if (b.decide(test) == false) return;
  Fork usual = fork_rarely(test);
  run_handler();
  resume(std::move(usual));
}

void Lowering::run_handler(const void* builtin) {
  const vm::Instr& in = instr();
  const bool yields = in.opcode == Opcode::Yield || in.opcode == Opcode::YieldFrom;
  if (may_end_frame(in.opcode) || (yields && is_in_implicit_call())) return leave_for(in.index);

  // Of many successors, only those that were recorded are told apart.
  const std::vector<uint32_t> successors = profile().flow.successors(in);
  std::vector<uint32_t> targets;
  std::ranges::copy_if(successors, std::back_inserter(targets),
                       [&](uint32_t target) { return successors.size() <= 2 || is_reachable(target); });
  if (targets.empty() || yields) {
    report_suspects(in.index, [](SlotKey /*key*/) { return true; });
    return leave(call_handler());
  }
  const bool keeps_call = reshapes_call(in) && frames.pending() != nullptr;
  const Ref next = call_handler(builtin);
  const ir::SnapshotId exit = exit_after_handler(next);
  for (const uint32_t target : targets) {
    std::optional<Fork> other;
    const Condition goes_there{Cond::Eq, next, opline_at(target)};
    if (target != targets.back()) {
      other = fork(goes_there);
    } else {
      b.guard(goes_there, exit);
    }
    if (keeps_call || (in.begins_call() && target == in.next)) push_engine_call();
    go_to(target);
    if (other) resume(std::move(*other));
  }
}

void Lowering::throw_from_opline() {
  const vm::Instr& in = instr();
  if (in.opcode != vm::Opcode::FeFetchR) {
    for (const vm::Operand* operand : {&in.data, &in.op2, &in.op1}) consume(*operand);
  }
  if (in.result.is_temporary()) write(in.result, undefined());
  exit_thrown();
}

}  // namespace tj::jit
