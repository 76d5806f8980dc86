// An ELF file that describes machine code which is already in memory.
#pragma once

#include "jit/inspect/common/bytes.h"
#include "jit/inspect/common/code_map.h"

namespace tj::jit {

// `frame` is its .debug_frame section.
Bytes symbol_file(const CodeMap& code, const Bytes& frame);
// For code that has its symbols elsewhere.
Bytes unwinding_file(const Bytes& frame);

}  // namespace tj::jit
