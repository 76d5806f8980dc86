// What a debugger or a profiler has to know of the processor to walk through compiled code.
// Registers have their DWARF numbers.
#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "jit/backend/routines.h"

namespace tj::jit {

struct FrameConvention {
  uint16_t elf_machine;
  uint8_t stack_pointer;
  uint8_t frame_pointer;
  uint8_t return_address;
  // The lengths of the two instructions with which a region saves the frame pointer, and sets it.
  uint8_t push_bytes;
  uint8_t move_bytes;
};
const FrameConvention& frame_convention();

// Where a routine lies, and how its caller is found while it is making a call.
struct RoutineFrame {
  const char* name;
  const uint8_t* start;
  const uint8_t* end;
  uint8_t base;
  int32_t offset;                   // from `base` to just above the return address
  std::span<const uint8_t> pushed;  // from below the return address downwards
};
std::array<RoutineFrame, 10> frames_of(const Routines& routines);

}  // namespace tj::jit
