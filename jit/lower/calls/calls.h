// The rules that need frames: calls, returns, generators, and oplines that call a method on their way.
#pragma once

#include "jit/lower/builtins/builtins.h"
#include "jit/lower/core/call_lowering.h"

namespace tj::jit {

using CallRule = RuleFor<CallLowering>;
using CallRules = std::span<const CallRule>;

CallRules call_setup_rules();
CallRules construction_rules();
CallRules argument_rules();
CallRules unpacking_rules();
CallRules call_rules();
CallRules return_rules();
CallRules overload_rules();
CallRules iterator_rules();
CallRules generator_rules();
CallRules exception_rules();

// None of these commits, unless it says so.

// call_setup.cpp
struct CallHeader {
  Ref function{};
  Ref info{};
  Ref self{};
  Value holder{};  // what the frame releases at its end, if anything
  uint32_t frame_bytes = 0;
};
// Room for any callee that is likely to come to a site, since the frames of calls in its arguments start after it.
uint32_t room_for_any_callee(const Targets& targets);
// Finds the call's place on the VM stack. push_call() then commits.
void reserve_call(CallLowering& l, FrameState& call, uint32_t frame_bytes);
void push_call(CallLowering& l, FrameState call, const CallHeader& header);
// Where a site's classes have all inherited one method, the call is of a known function. This guards that the class at
// hand has it too, and gives it. Else it gives null.
const vm::Function* expect_inherited(CallLowering& l, Query::Kind kind, Ref type, const vm::String* name);
// For a user function that is known. Fills in its profile and cache; false if it has to be called the engine's way.
bool prepare_known_call(CallLowering& l, FrameState& call, const vm::Function* function);
// Does that for the opline's arguments, and reserves the call. The function may be null.
bool reserve_known_call(CallLowering& l, FrameState& call, const vm::Function* function);
// Guards that a function which varies has a CallTarget, and gives that. It gives none if the class cache has no room.
Ref expect_target(CallLowering& l, const Query& query, Ref function);

// arguments.cpp. These are about the pending call, whose arguments count from 1.
SlotKey argument_key(CallLowering& l, uint32_t argument);
// For a callee that is not known, it guards that the argument goes by value.
std::optional<bool> goes_by_reference(CallLowering& l, uint32_t argument);
void set_argument_count(CallLowering& l, uint32_t count);

// callee_frame.cpp. These are about the top frame, and all but the first commit.
// Recursion has no loop edge at which to notice a time limit, and uses up the C stack.
void poll_once(CallLowering& l);
// The caller's part of DO_FCALL, before the callee's frame is the current one.
void link_call(CallLowering& l, SlotKey result);
// Makes it the running one.
void start_frame(CallLowering& l, const vm::Code& code, Ref cache);
void receive_arguments(CallLowering& l);
void call_natively(CallLowering& l, Ref code);
// Calls it once it is the running one, through its Linker::body_cell().
void call_body(CallLowering& l, const void* const* cell);
// These take it off the VM stack, and drop what it holds.
void pop_call(CallLowering& l);
void pop_native_call(CallLowering& l);
void resume_caller(CallLowering& l, Ref ended_frame);
void start_prologue(CallLowering& l);

// driven_calls.cpp
void borrow_driven_arguments(CallLowering& l);
// For a root frame that has returned this value. Forks off a path that goes on to the driver's next element.
void go_on_with_next_element(CallLowering& l, const Value& result, Condition is_reusable);

// implicit_calls.cpp
struct ImplicitCallee {
  FrameState frame;
  const void* const* cell;  // null if it is inlined
};
// Takes all the guards that calling the method needs.
std::optional<ImplicitCallee> prepare_implicit_call(CallLowering& l, const vm::Function* method,
                                                    uint32_t argument_count);
// Commits. Gives the result, or null if that is not wanted; no value if no path returns. The operands stay the
// opline's.
Value call_implicitly(CallLowering& l, const ImplicitCallee& callee, const Value& object,
                      std::span<const Value> arguments, bool wants_result);
// For an inlined callee's RETURN, with the calling opline at hand again.
void return_implicitly(CallLowering& l);

// iterators.cpp
Condition must_move_on(CallLowering& l, Ref wrapper);
// The wrapper has moved on, so the opline may be begun again from here.
void mark_element_reached(CallLowering& l, Ref wrapper);
// Then this ends the path.
void take_element(CallLowering& l, Ref wrapper, const Value& value, const Value& key);

// generators.cpp
bool fetch_from_generator(CallLowering& l, Ref wrapper);

// inlining.cpp
bool should_inline_generator(CallLowering& l, const Profile& generator);
bool should_inline(CallLowering& l, const Profile& callee, uint32_t argument_count);
// For a call that is not inlined.
void count_missed_inlining(CallLowering& l, const Profile& callee, uint32_t argument_count);
// The same two for the function of a prologue.
bool should_inline_body(CallLowering& l);
void count_missed_body(CallLowering& l);
// Whether its body costs no more code than getting to it would.
bool is_worth_copying(const Profile& callee);

}  // namespace tj::jit
