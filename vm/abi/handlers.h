// The engine's own opcode handlers, whether or not an opline has a stub.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "vm/layout/handles.h"

namespace tj::vm {

// The DWARF number of the register in which the interpreter keeps its opline.
inline constexpr uint8_t kOplineRegister = 15;

// To be called before there are other threads.
void prepare_handler_functions();

// The handler as a function that takes and leaves the frame in r14 and the opline in r15.
const void* handler_function(const Opline* opline);

// Runs one handler and gives the next opline, which belongs to EG(current_execute_data) unless it is the halt op.
const Opline* step(Frame* frame, const Opline* opline);

// What handler_function() has answered. Asking the engine takes a look-up in a hash table.
struct HandlerCache {
  struct Entry {
    uintptr_t handler;  // This is a label or a stub, and either stands for one function for good.
    const void* function;
  };
  static constexpr int kBits = 9;

  std::array<Entry, size_t{1} << kBits> entries{};
};

}  // namespace tj::vm
