// Calls of built-in functions that need no frame.
#pragma once

#include "jit/lower/objects/objects.h"

namespace tj::jit {

Rules frameless_call_rules();

bool has_lowering(Lowering& l, const vm::Function* builtin);
Value call_builtin(Lowering& l, const vm::Function* builtin, std::span<const Value> arguments);

}  // namespace tj::jit
