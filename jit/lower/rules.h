// The rules, by family, and what one family asks of another.
#pragma once

#include <optional>

#include "jit/lower/lowering.h"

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
Rules string_rules();
Rules element_read_rules();
Rules element_write_rules();
Rules iteration_rules();
Rules property_rules();
Rules class_rules();
Rules closure_rules();
Rules call_setup_rules();
Rules argument_rules();
Rules call_rules();
Rules return_rules();
Rules builtin_rules();
Rules generator_rules();

// None of these commits, unless it says so.

// arithmetic.cpp
Value compute(Lowering& l, vm::Opcode operation, const Value& left, const Value& right);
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
Value read_string_offset(Lowering& l, const Value& string, const Value& offset, bool quietly);
Condition strings_are_identical(Lowering& l, const Value& left, const Value& right);

// element_reads.cpp
// The element's address, which holds an undefined value if there is none.
Ref find_element(Lowering& l, Ref array, const Value& key, bool may_be_missing);
// For an array of a kind that the site has recorded, unless `is_any_kind`.
Condition has_element(Lowering& l, Ref array, const Value& key, bool is_any_kind = false);
// A constant key that is sure not to be an integer's text.
const vm::String* constant_name(Lowering& l, const Value& key);
Ref packed_element(Lowering& l, Ref array, Ref index);
Condition is_packed(Lowering& l, Ref array);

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
// Makes the place a reference, which cannot be undone. Gives the reference.
Value reference_to(Lowering& l, const Place& place, const Seen& seen);

// calls.cpp
// Takes the top frame off the VM stack, and drops what it holds. Commits.
void pop_call(Lowering& l);
// Guards that no extension observes the function. Gives false if one has been seen to.
bool expect_unobserved(Lowering& l, Ref function);
void start_prologue(Lowering& l);

// inlining.cpp
bool should_inline(Lowering& l, const Profile& callee, uint32_t argument_count);
// Whether its body costs no more code than getting to it would.
bool is_worth_copying(const Profile& callee);

// builtins.cpp
bool has_lowering(Lowering& l, const vm::Function* builtin);
Value call_builtin(Lowering& l, const vm::Function* builtin, std::span<const Value> arguments);

}  // namespace tj::jit
