// What the machine code is compared with: an evaluator of graphs, and random graphs to give it.
#pragma once

#include <optional>

#include "tests/unit/x64/machine.h"

namespace tj::jit::testing {

// Works on real memory, and treats calls as Machine's stand-ins do. A countdown of 0 turns stress exits off.
// Gives nothing if the result depends on which of two NaNs an operation keeps.
std::optional<Outcome> evaluate(const ir::Graph& graph, void* frame, int32_t stress_countdown = 0);

inline constexpr int64_t kAreaBytes = 256;

// What a random graph may touch. Besides, it uses the frame's first kAreaBytes, and reads the word after them, which
// must point at one of the areas.
struct Playground {
  std::array<void*, 2> areas;  // of kAreaBytes each
  std::array<Counted, 4>* counted;
  const int64_t* region_cell;  // holds region_function()
};

ir::Graph random_graph(uint32_t seed, int statements, const Playground& playground);

}  // namespace tj::jit::testing
