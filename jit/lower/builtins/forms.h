// Built-ins as IR, for the table in builtins.cpp, which has checked the arguments' number and types.
// Each gives no value, without committing, for a call that it does not cover.
#pragma once

#include "jit/lower/core/lowering.h"
#include "vm/helpers/shortcuts.h"

namespace tj::jit {

using Arguments = std::span<const Value>;

inline constexpr uint32_t kMostBuiltinArguments = 5;
// Beyond these sizes a result is no small allocation, and the memory limit has to find the frames in place.
inline constexpr int64_t kMostBytes = 1 << 16;
inline constexpr int64_t kMostElements = 1 << 12;

// scratch_calls.cpp
// Calls the engine's own function, for a result of these types.
Value call_directly(Lowering& l, const vm::Function* function, vm::TypeSet result, Arguments arguments);
// Exits if the shortcut does not cover the call. Where that keeps happening, the call gets a frame.
Value take_shortcut(Lowering& l, vm::Shortcut shortcut, const char* name, vm::TypeSet result, Arguments arguments,
                    ir::AliasSet changed = ir::kNoMemory);
Value match(Lowering& l, Arguments arguments);
Value format(Lowering& l, Arguments arguments);
Value merge(Lowering& l, Arguments arguments);

// number_builtins.cpp
Value absolute(Lowering& l, Arguments arguments);
Value least(Lowering& l, Arguments arguments);
Value greatest(Lowering& l, Arguments arguments);
Value square_root(Lowering& l, Arguments arguments);
Value round_down(Lowering& l, Arguments arguments);
Value round_up(Lowering& l, Arguments arguments);
Value integer_quotient(Lowering& l, Arguments arguments);
Value float_remainder(Lowering& l, Arguments arguments);

// string_builtins.cpp
Value first_byte(Lowering& l, Arguments arguments);
Value character(Lowering& l, Arguments arguments);
Value substring(Lowering& l, Arguments arguments);
Value position(Lowering& l, Arguments arguments);
Value contains(Lowering& l, Arguments arguments);
Value starts_with(Lowering& l, Arguments arguments);
Value ends_with(Lowering& l, Arguments arguments);
Value trim_both(Lowering& l, Arguments arguments);
Value trim_start(Lowering& l, Arguments arguments);
Value trim_end(Lowering& l, Arguments arguments);

// piece_builtins.cpp
// Guards that explode() neither throws nor needs much memory.
bool splits_little(Lowering& l, Arguments arguments);
Value split(Lowering& l, Arguments arguments);
Value pick_pieces(Lowering& l, Arguments arguments);
Value join_elements(Lowering& l, Arguments arguments);

// array_builtins.cpp
Value pop_element(Lowering& l, Arguments arguments);
Value push_element(Lowering& l, Arguments arguments);
Value move_to_end(Lowering& l, Arguments arguments);
Value move_to_next(Lowering& l, Arguments arguments);
Value move_to_start(Lowering& l, Arguments arguments);
Value element_at_cursor(Lowering& l, Arguments arguments);

}  // namespace tj::jit
