// From an optimised graph to machine code in the buffer.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "ir/core/graph.h"
#include "jit/backend/location.h"
#include "jit/backend/routines.h"

namespace tj::jit {

struct CpuFeatures {
  bool sse41 = false;  // FFloor and FCeil need it
  bool avx = false;
  bool bmi2 = false;

  static CpuFeatures of_host();
};

struct BackendOptions {
  CpuFeatures cpu;
  CollectorBits collector{};
  bool verify = false;         // check the register allocation; a wrong one throws ir::InternalError
  bool frame_pointer = false;  // keep a chain of rbp frames, for profilers and debuggers
  bool keeps_origins = false;  // fill in MachineCode::origins, which does not change the code
  // If set, every instruction that may exit decrements this word, and exits if it reaches 0.
  // An arithmetic op or a guard does so before its work, a release after it.
  int32_t* stress_countdown = nullptr;
  std::string* allocation_dump = nullptr;
  std::string* assembly_dump = nullptr;
};

struct ExitSite {
  uint32_t return_offset;  // of MachineState::return_address, from the code's start
  ir::SnapshotId snapshot;
  uint32_t first_location;  // in MachineCode::exit_locations, one for each of the snapshot's values
  uint32_t origin;          // of the instruction that exits
};

struct CodeOrigin {
  uint32_t offset;  // from here to the next entry, the code comes from...
  uint32_t origin;
  ir::BlockId block;
};

// Outlives the arena.
struct MachineCode {
  const uint8_t* start = nullptr;
  uint32_t size = 0;
  uint32_t frame_bytes = 0;     // between rsp in the body and the return address
  std::vector<ExitSite> exits;  // by return_offset
  std::vector<Location> exit_locations;
  std::vector<uint64_t> exit_constants;
  std::vector<CodeOrigin> origins;  // only with BackendOptions::keeps_origins

  const ExitSite& exit_at(const uint8_t* return_address) const;
  // The bits of the snapshot's value number `index`.
  uint64_t read(const MachineState& state, const ExitSite& site, uint32_t index) const;
};

// Gives nothing if the buffer has no room.
std::optional<MachineCode> generate_code(ir::Graph& graph, CodeBuffer& buffer, const Routines& routines,
                                         const BackendOptions& options);

}  // namespace tj::jit
