// Calling a method in the middle of an opline; see vm/helpers/implicit_calls.h.
//
// The result's place is the first slot of a frame of its own, below the callee's, of which nothing else exists.
#include "vm/helpers/implicit_calls.h"

#include "jit/lower/calls/calls.h"
#include "vm/hooks/observers.h"

namespace tj::jit {
namespace {

namespace info = vm::call_info;
namespace frame_at = vm::frame_at;

SlotKey result_key(CallLowering& l) { return key_of(l.frames.top_number(), frame_at::kFirstSlot); }

void push_frames(CallLowering& l, FrameState call, const Value& object, std::span<const Value> arguments) {
  const Ref top = l.stack_top();
  l.frames.push({.base = l.b.binary(Op::Sub, top, frame_at::kFirstSlot),
                 .caller = static_cast<uint8_t>(l.frames.current_number()),
                 .top_before = top,
                 .magic_marks = call.magic_marks});
  call.base = call.top_before = l.b.binary(Op::Add, top, vm::kImplicitResultBytes);
  call.self_class = object.exact_class;
  const bool is_unseen = vm::holds_object_unseen(l.instr().opline, call.function);
  const Ref flags = l.b.integer(info::kTop | info::kHasThis | (is_unseen ? 0 : info::kReleaseThis));
  push_call(l, call,
            {l.addresses.of(call.function), flags, object.payload, object,
             vm::frame_bytes(call.function, call.argument_count)});
  for (uint32_t number = 0; number < arguments.size(); ++number)
    l.frames.put(key_of(l.frames.top_number(), frame_at::slot(number)), arguments[number]);
}

// The callee's frame has been popped, and its last values are among the drops.
void release_and_check(CallLowering& l, bool may_have_thrown) {
  const bool runs_php = l.has_destructible_drops();
  if (runs_php) l.materialise();
  l.release_drops_now();
  if (runs_php) l.frames.forget_after_call();
  if (const Ref marks = l.frames.frame(l.frames.top_number()).magic_marks) {
    const Ref others = l.b.binary(Op::And, l.b.load(Width::U32, marks, 0, alias::kScratch),
                                  ~int64_t{vm::magic_mark_of(l.instr().opline)});
    l.b.store(Width::U32, marks, 0, others, alias::kScratch);
  }
  if (!runs_php && !may_have_thrown) return;
  Lowering::Fork goes_on = l.fork(l.has_thrown());
  if (l.frames.find(result_key(l)) != nullptr) l.drop(l.frames.vacate(result_key(l)), true);
  pop_call(l);
  l.throw_from_opline();
  l.resume(std::move(goes_on));
}

}  // namespace

std::optional<ImplicitCallee> prepare_implicit_call(CallLowering& l, const vm::Function* method,
                                                    uint32_t argument_count) {
  if (method == nullptr || vm::calls_may_be_observed()) return std::nullopt;
  const vm::FunctionFacts facts = vm::describe(method);
  if (facts.opcodes == nullptr || facts.is_generator || facts.takes_references) return std::nullopt;
  ImplicitCallee callee{.frame = {.argument_count = argument_count, .is_implicit = true}, .cell = nullptr};
  if (!prepare_known_call(l, callee.frame, method) || callee.frame.profile->code.returns_reference) return std::nullopt;
  if (!should_inline(l, *callee.frame.profile, argument_count)) {
    callee.cell = l.request.linker.body_cell(*callee.frame.profile);
    if (callee.cell == nullptr) return std::nullopt;
    poll_once(l);
  }
  l.check_room(l.stack_top(), vm::kImplicitResultBytes + vm::frame_bytes(method, argument_count));
  return callee;
}

Value call_implicitly(CallLowering& l, const ImplicitCallee& callee, const Value& object,
                      std::span<const Value> arguments, bool wants_result) {
  Profile& profile = *callee.frame.profile;
  const SlotKey place = key_of(l.frames.top_number() + 1, frame_at::kFirstSlot);
  push_frames(l, callee.frame, object, arguments);
  link_call(l, wants_result ? place : 0);
  start_frame(l, profile.code, callee.frame.cache);
  l.enter_and_return(profile, [&] {
    receive_arguments(l);
    if (callee.cell == nullptr) return l.begin_body();
    call_body(l, callee.cell);
    l.in_caller([&] {
      pop_native_call(l);
      if (wants_result) l.frames.slot(place);
      release_and_check(l, true);
      if (wants_result) {
        l.frames.forget(place);
        Value& result = l.frames.slot(place, profile.code.return_type().possible).value;
        result.is_unreported = result.may_be(vm::kArray | vm::kObject);
      }
      l.end_implicit_call();
    });
  });
  if (!l.is_open()) return {};
  const Value result = wants_result ? l.frames.vacate(place, vm::kAnyValue) : l.null();
  pop_call(l);
  // The operand that lends it is about to be used up.
  return is_slot_lender(result.lender) ? l.frames.own_as_temporary(result) : result;
}

void return_implicitly(CallLowering& l) {
  release_and_check(l, false);
  l.end_implicit_call();
}

}  // namespace tj::jit
