// The rules, by family, and what one family asks of another.
#pragma once

#include <optional>

#include "jit/lower/core/lowering.h"

namespace tj::jit {

using Rule = bool (*)(Lowering& l, const vm::Instr& in);

struct RuleEntry {
  vm::Opcode opcode;
  Rule rule;
};
using Rules = std::span<const RuleEntry>;

Rules arithmetic_rules();
Rules comparison_rules();
Rules branch_rules();
Rules variable_rules();
Rules reference_rules();
Rules string_rules();
Rules element_read_rules();
Rules element_write_rules();
Rules array_literal_rules();
Rules iteration_rules();
Rules property_rules();
Rules class_rules();
Rules closure_rules();
Rules call_setup_rules();
Rules argument_rules();
Rules call_rules();
Rules return_rules();
Rules frameless_call_rules();
Rules generator_rules();

// None of these commits, unless it says so.

// arithmetic.cpp
Value compute(Lowering& l, vm::Opcode operation, const Value& left, const Value& right);
// Neither 0 nor -1, whose quotient may overflow.
void guard_divisor(Lowering& l, Ref divisor);
Ref to_float(Lowering& l, const Value& number);
Ref truncate(Lowering& l, Ref real);
Value to_integer(Lowering& l, const Value& value);

// comparisons.cpp
std::optional<Condition> is_true(Lowering& l, const Value& value);
std::optional<Condition> are_identical(Lowering& l, const Value& left, const Value& right);
// For a value that may be undefined.
std::optional<Condition> isset_or_empty(Lowering& l, const vm::Instr& in, const Value& value);

// branches.cpp. Ends the path.
void branch_on_types(Lowering& l, const Value& value, unsigned types, uint32_t if_so, uint32_t otherwise);

// variables.cpp. These commit if they succeed, write the result and use up the operand.
bool assign_operand(Lowering& l, const Place& place, const vm::Operand& source, const Value& value,
                    const vm::TypeRule& rule = {});
bool update(Lowering& l, Place place, const vm::Operand& source, const vm::TypeRule& rule = {});
bool step(Lowering& l, const Place& place, bool increments, bool gives_old_value, const vm::TypeRule& rule = {});
// A pointer to the place, for the opline that follows.
Value indirect(Lowering& l, const Place& place);

// strings.cpp
// Commits if it succeeds.
Value append_to(Lowering& l, Place place, const Value& suffix);
Value to_string(Lowering& l, const Value& value);
// Lowers the opline.
bool assign_string_offset(Lowering& l, const vm::Instr& in, const Value& offset);
Value read_string_offset(Lowering& l, const Value& string, const Value& offset, bool quietly);
Condition strings_are_identical(Lowering& l, const Value& left, const Value& right);

// element_reads.cpp
inline constexpr vm::TypeSet kKeys = vm::kLong | vm::kString;
// The element's address, which holds an undefined value if there is none.
Ref find_element(Lowering& l, Ref array, const Value& key, bool may_be_missing);
// Likewise, for a string that is taken as it is.
Ref find_name(Lowering& l, Ref array, const vm::String* name, bool may_be_missing);
// For an array of a kind that the site has recorded, unless `is_any_kind`.
Condition has_element(Lowering& l, Ref array, const Value& key, bool is_any_kind = false);
// A constant key that is sure not to be an integer's text.
const vm::String* constant_name(Lowering& l, const Value& key);
Value null_if_undefined(Lowering& l, Value value);
Ref packed_element(Lowering& l, Ref array, Ref index);
Condition is_packed(Lowering& l, Ref array);

// element_writes.cpp
inline constexpr Effects kChangesArray = writes(alias::kArrays | ir::kRefcounts);
// Lowers the opline.
bool fetch_element_for_writing(Lowering& l, const vm::Instr& in);
// Reads the key, if there is one. Gives false if it is of a type that the engine has to convert.
bool read_key(Lowering& l, const vm::Instr& in, Value& key);
// For an array that is not shared. A new element is null...
Ref reserve_element(Lowering& l, Ref array, const Value& key);
// ...but this one holds anything until it is stored to, and the opline cannot be done again.
Place append_element(Lowering& l, Ref array);
void set_size(Lowering& l, Ref array, Ref used, Ref count);

// fixed_arrays.cpp
Place fixed_array_element(Lowering& l, const Value& object, const Value& index);
bool assign_fixed_array_element(Lowering& l, const vm::Instr& in, const Value& index);

// properties.cpp
// What op1 holds or points at, for an opline that works on a part of an object.
Value read_container(Lowering& l, const vm::Instr& in);

// call_setup.cpp
struct CallHeader {
  Ref function{};
  Ref info{};
  Ref self{};
  Value holder{};  // what the frame releases at its end, if anything
  uint32_t frame_bytes = 0;
};
// Finds the call's place on the VM stack. push_call() then commits.
void reserve_call(Lowering& l, FrameState& call, uint32_t frame_bytes);
void push_call(Lowering& l, FrameState call, const CallHeader& header);
// For a user function that is known. Fills in its profile and cache; false if it has to be called the engine's way.
bool prepare_known_call(Lowering& l, FrameState& call, const vm::Function* function);

// arguments.cpp
bool fetches_argument_by_value(Lowering& l);
bool fetches_argument_by_reference(Lowering& l);

// references.cpp
// Makes the place a reference, which cannot be undone. Gives the reference.
Value reference_to(Lowering& l, const Place& place, const Seen& seen);

// activation.cpp. These are about the top frame, and all but the first commit.
// Recursion has no loop edge at which to notice a time limit, and uses up the C stack.
void poll_once(Lowering& l);
// The caller's part of DO_FCALL, before the callee's frame is the current one.
void link_call(Lowering& l, SlotKey result);
// Makes it the running one.
void start_frame(Lowering& l, const vm::Code& code, Ref cache);
void receive_arguments(Lowering& l);
void call_natively(Lowering& l, Ref code);
// Likewise once it is the running one, with the code in Linker::body_cell().
void call_body(Lowering& l, const void* const* cell);
// These take it off the VM stack, and drop what it holds.
void pop_call(Lowering& l);
void pop_native_call(Lowering& l);
void resume_caller(Lowering& l, Ref ended_frame);
void start_prologue(Lowering& l);

// calls.cpp
// Guards that no extension observes the function. Gives false if one has been seen to.
bool expect_unobserved(Lowering& l, Ref function);

// implicit_calls.cpp
struct ImplicitCallee {
  FrameState frame;
  const void* const* cell;  // null if it is inlined
};
// Takes all the guards that calling the method needs.
std::optional<ImplicitCallee> prepare_implicit_call(Lowering& l, const vm::Function* method, uint32_t argument_count);
// Commits. Gives the result, or null if that is not wanted; no value if no path returns. The operands stay the
// opline's.
Value call_implicitly(Lowering& l, const ImplicitCallee& callee, const Value& object, std::span<const Value> arguments,
                      bool wants_result);
// For an inlined callee's RETURN, with the calling opline at hand again.
void return_implicitly(Lowering& l);
// Ends the path as the opline's handler does when an exception is pending.
void throw_from_opline(Lowering& l);

// overloads.cpp. Each lowers the opline, or gives false without committing.
bool access_element_by_method(Lowering& l, const vm::Instr& in);
bool count_by_method(Lowering& l, const Value& object);
bool access_by_hook(Lowering& l, const Value& object, const vm::Function* hook);

// iterators.cpp
bool fetch_from_iterator(Lowering& l, const Value& wrapper);
Condition must_move_on(Lowering& l, Ref wrapper);
// The wrapper has moved on, so the opline may be begun again from here.
void mark_element_reached(Lowering& l, Ref wrapper);
// Then this ends the path.
void take_element(Lowering& l, Ref wrapper, const Value& value, const Value& key);

// generators.cpp
bool fetch_from_generator(Lowering& l, Ref wrapper);

// inlining.cpp
bool should_inline_generator(Lowering& l, const Profile& generator);
bool should_inline(Lowering& l, const Profile& callee, uint32_t argument_count);
// For a call that is not inlined.
void count_missed_inlining(Lowering& l, const Profile& callee, uint32_t argument_count);
// Whether its body costs no more code than getting to it would.
bool is_worth_copying(const Profile& callee);

// builtins.cpp
bool has_lowering(Lowering& l, const vm::Function* builtin);
Value call_builtin(Lowering& l, const vm::Function* builtin, std::span<const Value> arguments);

}  // namespace tj::jit
