// gdb's JIT interface: a list of symbol files in memory, and a function on which gdb keeps a breakpoint.
#pragma once

#include "jit/inspect/common/code_map.h"

namespace tj::jit {

// Each withdraws what was registered at the same addresses.
void register_with_gdb(const CodeMap& region);
void register_with_gdb(const RoutineFrame& routine);
// Lets a backtrace go on from compiled code into the interpreter that entered it.
void register_stubs_with_gdb();

}  // namespace tj::jit
