// Runs a graph, as the reference for what the op table says. It shares no code with the folder.
#pragma once

#include <optional>
#include <vector>

#include "ir/core/graph.h"

namespace tj::ir::test {

// Memory is kMemoryBytes long and starts at kMemoryStart, which is also the frame's address.
inline constexpr int64_t kMemoryStart = 0x10000;
inline constexpr size_t kMemoryBytes = 512;

struct Outcome {
  Op end = Op::Return;  // Exit for any exit
  SnapshotId snapshot = kNoSnapshot;
  std::vector<int64_t> values;  // the snapshot's, or the terminator's operand; Floats as their bits
  std::vector<uint8_t> memory;
  bool operator==(const Outcome&) const = default;
};

struct Run {
  Outcome outcome;
  std::vector<Outcome> checkpoints;  // what an exit at each Checkpoint passed would have given
  bool made_nan = false;             // whose bits are not defined, so that the outcome is not either
};

// Throws std::runtime_error on a trap or an endless loop.
// `call` adds 1 to the byte at its operand, and `call.pure` reads it.
Run evaluate(const Graph& graph, std::vector<uint8_t> memory);

}  // namespace tj::ir::test
