// The rules for numbers, strings, variables and jumps, and what other families ask of them.
#pragma once

#include <optional>

#include "jit/lower/core/rule.h"

namespace tj::jit {

Rules arithmetic_rules();
Rules comparison_rules();
Rules branch_rules();
Rules variable_rules();
Rules reference_rules();
Rules string_rules();

// None of these commits, unless it says so.

// arithmetic.cpp
Value compute(Lowering& l, vm::Opcode operation, const Value& left, const Value& right);
// Neither 0 nor -1, whose quotient may overflow.
void guard_divisor(Lowering& l, Ref divisor);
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

}  // namespace tj::jit
