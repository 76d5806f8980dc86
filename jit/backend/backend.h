// From an optimised graph to machine code. Only the files below this folder know the processor.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "ir/core/graph.h"
#include "jit/backend/location.h"
#include "jit/backend/routines.h"

namespace tj::jit {

// The optional instructions that the code may use.
struct CpuFeatures {
  bool rounds_floats = false;  // FFloor and FCeil need it
  bool has_three_operand_floats = false;
  bool shifts_by_any_register = false;

  static CpuFeatures of_host();
};

struct BackendOptions {
  CpuFeatures cpu;
  CollectorBits collector{};
  bool verify = false;         // check the register allocation; a wrong one throws ir::InternalError
  bool frame_pointer = false;  // keep a chain of frame pointers, for profilers and debuggers
  bool keeps_origins = false;  // fill in MachineCode::origins, which does not change the code
  // If set, every instruction that may exit decrements this word, and exits if it reaches 0.
  // An arithmetic op or a guard does so before its work, a release after it.
  int32_t* stress_countdown = nullptr;
  std::string* allocation_dump = nullptr;
  std::string* assembly_dump = nullptr;
};

struct ExitPoint {
  uint32_t return_offset;  // of the exit's return address, from the code's start
  ir::SnapshotId snapshot;
  uint32_t first_location;  // in MachineCode::exit_locations, one for each of the snapshot's values
  uint32_t origin;          // of the instruction that exits
};

struct CodeOrigin {
  uint32_t offset;  // from here to the next entry, the code comes from...
  uint32_t origin;
  ir::BlockId block;
};

// Where the values of each exit are.
struct ExitMap {
  std::span<const ExitPoint> points;  // by return_offset
  std::span<const Location> locations;
  std::span<const uint64_t> constants;

  const ExitPoint& at(uint32_t return_offset) const;
  // The bits of the snapshot's value number `index`.
  uint64_t read(const MachineState& state, const ExitPoint& point, uint32_t index) const;
};

// Outlives the arena.
struct MachineCode {
  const uint8_t* start = nullptr;
  uint32_t size = 0;
  uint32_t frame_bytes = 0;      // between the stack pointer in the body and the return address
  std::vector<ExitPoint> exits;  // by return_offset
  std::vector<Location> exit_locations;
  std::vector<uint64_t> exit_constants;
  std::vector<CodeOrigin> origins;  // only with BackendOptions::keeps_origins

  ExitMap exit_map() const { return {exits, exit_locations, exit_constants}; }
};

struct Assembly {
  MachineCode code;
  ir::Vector<uint8_t> bytes;  // for MachineCode::start
};

// Gives nothing if the place has no room. The caller writes the bytes.
std::optional<Assembly> generate_code(ir::Graph& graph, CodePlace place, const Routines& routines,
                                      const BackendOptions& options);

}  // namespace tj::jit
