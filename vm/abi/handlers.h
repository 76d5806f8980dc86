// The engine's own opcode handlers, whether or not an opline has a stub.
#pragma once

#include <cstdint>

#include "vm/layout/handles.h"

namespace tj::vm {

// The DWARF number of the register in which the interpreter keeps its opline.
inline constexpr uint8_t kOplineRegister = 15;

// The handler as a function that takes and leaves the frame in r14 and the opline in r15.
const void* handler_function(const Opline* opline);

// Runs one handler and gives the next opline, which belongs to EG(current_execute_data) unless it is the halt op.
const Opline* step(Frame* frame, const Opline* opline);

}  // namespace tj::vm
