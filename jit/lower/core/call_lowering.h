// What the rules for calls, returns and generators work with: all that other rules have, and the frames.
#pragma once

#include "jit/lower/core/lowering.h"

namespace tj::jit {

class CallLowering : public Lowering {
 public:
  using Walk::average_saving, Walk::saving;
  using Walk::frames, Walk::request, Walk::result;

  // Inlining.
  using Walk::begin_body, Walk::enter, Walk::in_caller, Walk::inlined_call, Walk::move_to, Walk::opline_at;
  using Walk::end_implicit_call, Walk::enter_and_return;
  using Walk::frequency, Walk::inline_depth, Walk::note_saving, Walk::times_inlined;

  // Paths that end in another frame, or meet again within the opline.
  using Walk::begin_again, Walk::commit, Walk::end_with, Walk::go_alone_to, Walk::is_open, Walk::join, Walk::leave;

  // The engine.
  using Lowering::call_handler, Lowering::expect_opline, Lowering::is_up_to_date, Lowering::run_handler,
      Lowering::throw_from_opline;
  using Walk::exit_if_thrown, Walk::has_thrown, Walk::materialise, Walk::materialise_for_call, Walk::report_suspects;
  // Releases the dropped values at once, destructors and all. For a frame that the engine no longer sees.
  void release_drops_now();
  void discard_result(Condition is_unwanted);

  // Callees.
  using Lowering::may_embed;
  // The function's run-time cache, which is made if it has none yet.
  Ref run_time_cache_of(const vm::Function* function);
  // The profile of a callee that code can be specialised for.
  Profile* callable_profile(const Callee& callee);
  Ref opcodes_of(Profile& closure);
  Value default_value(const vm::Instr& receive);

  // The VM stack.
  using Lowering::global;
  Ref stack_top();
  void check_room(Ref base, uint32_t bytes);

 protected:
  using Lowering::Lowering;

 private:
  void prepare_for_calls() override { check_room(stack_top(), 0); }

  Ref first_top_{};  // where the root frame's callees begin
};

}  // namespace tj::jit
