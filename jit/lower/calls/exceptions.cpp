// A `throw` whose `catch` is in the region. The engine's handlers throw and unwind, and the path goes on at the catch.
#include <algorithm>

#include "jit/lower/calls/calls.h"
#include "vm/helpers/frames.h"

namespace tj::jit {
namespace {

using vm::Opcode;

// The innermost `try` around an opline, with its handlers.
std::optional<vm::TryRange> try_around(const vm::Code& code, uint32_t index) {
  std::optional<vm::TryRange> innermost;
  for (const vm::TryRange& range : code.try_ranges()) {
    if (range.begin <= index && index < std::max(range.catch_start, range.finally_end)) innermost = range;
  }
  return innermost;
}

// Whether the exception passes only plain inlined calls on its way to a `catch`, and no call that is half made.
bool is_caught_in_region(CallLowering& l, uint32_t frame_number) {
  if (l.b.graph().int_constant(l.frames.word(key_of(frame_number, vm::frame_at::kCall))) != 0) return false;
  if (const std::optional<vm::TryRange> range = try_around(l.code(), l.instr().index))
    return l.instr().index < range->catch_start;
  const FrameState frame = l.frames.frame(frame_number);
  if (l.inline_depth() == 0 || frame.is_implicit) return false;
  bool is_caught = false;
  l.in_caller([&] { is_caught = is_caught_in_region(l, frame.caller); });
  return is_caught;
}

// The current frame has been told of the exception. Ends the path.
void unwind(CallLowering& l) {
  Frames& frames = l.frames;
  const FrameState frame = frames.current();
  const Ref next = l.call(TJ_HELPER(vm::unwind_frame), kRunsPhp, frame.base);
  if (const std::optional<vm::TryRange> range = try_around(l.code(), l.instr().index)) {
    frames.forget_after_call();
    // The engine has freed the temporaries of the `try`.
    frames.forget_between(frames.here(vm::frame_at::slot(l.code().variable_count)),
                          frames.here(vm::frame_at::slot(l.code().variable_count + l.code().temporary_count)));
    l.expect_opline(next, range->catch_start);
    return l.go_to(range->catch_start);
  }
  frames.pop();
  frames.environment().current = frame.caller;
  frames.assume_word(l.global(vm::layout().current_frame), frames.current().base);
  frames.assume_word(l.global(vm::layout().stack_top), frame.top_before);
  frames.forget_after_call();
  if (frame.result != 0) frames.forget(frame.result);
  l.in_caller([&] { unwind(l); });
}

bool lower_throw(CallLowering& l, const vm::Instr& in) {
  if (!is_caught_in_region(l, l.frames.current_number())) return false;
  l.materialise();
  l.report_suspects(in.index, [](SlotKey /*key*/) { return true; });
  l.call_handler();
  unwind(l);
  return true;
}

constexpr std::array kExceptionRules = std::to_array<CallRule>({{Opcode::Throw, lower_throw, Decline::NoRule}});

}  // namespace

CallRules exception_rules() { return kExceptionRules; }

}  // namespace tj::jit
