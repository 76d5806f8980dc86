// DWARF 4 sections for one piece of machine code, with absolute addresses.
#pragma once

#include "jit/inspect/common/bytes.h"
#include "jit/inspect/common/code_map.h"

namespace tj::jit::dwarf {

// For a region that keeps a frame pointer.
Bytes region_frame(const CodeMap& code);
Bytes routine_frame(const RoutineFrame& routine);
// For code that is jumped to from the function around `host`, and uses that function's frame.
Bytes borrowed_frame(std::span<const char> code, const void* host);

// These are for code that has lines.
Bytes abbreviations();
Bytes info(const CodeMap& code);
Bytes lines(const CodeMap& code);

}  // namespace tj::jit::dwarf
