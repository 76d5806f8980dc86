// What the exit routine saves.
//
// The convention of regions: one is entered by `call`, with its root frame in r14 and the stack aligned as for a C
// function. It keeps r14 and rsp, and no other register, and returns 0 in rax once its root frame has returned.
// The release routines take the value in r11 and any stack alignment. The quiet ones clear the zero flag for an exit.
#pragma once

#include <array>
#include <cstdint>

#include "ir/core/ops.h"
#include "jit/backend/regalloc/registers.h"

namespace tj::jit {

struct MachineState {
  std::array<uint64_t, 16> general;  // by encoding number; rsp is the region's own, at which its spill slots start
  std::array<uint64_t, 16> sse;
  const uint8_t* return_address;
};

inline constexpr std::array<Register, ir::kMaxAsideArguments> kAsideArguments = {kRdi, kRsi, kRdx, kRcx};

// Where a call aside leaves an argument, from the region's stack pointer. That is within the 128 bytes that signals
// spare, and below the return address and the frame pointer of the routine.
constexpr int32_t aside_argument_offset(int32_t number) { return -(3 + number) * kSlotBytes; }

}  // namespace tj::jit
