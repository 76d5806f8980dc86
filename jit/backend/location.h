// Where a value is at one point of the machine code.
#pragma once

#include <cstdint>

namespace tj::jit {

struct Location {
  enum class Kind : uint8_t {
    None,
    General,       // index: the register's number in instruction encodings
    Float,         // index: the number of a register for floats
    Stack,         // index: bytes above the stack pointer
    Constant,      // index: the Ref's id; in an ExitPoint, the place in MachineCode::exit_constants
    FrameAddress,  // index: bytes above the root frame
  };

  Kind kind : 4 = Kind::None;
  int32_t index : 28 = 0;

  bool operator==(const Location& other) const { return kind == other.kind && index == other.index; }
};

}  // namespace tj::jit
