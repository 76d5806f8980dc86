// Random graphs that always end and never trap, and random memory to run them on.
#pragma once

#include <vector>

#include "ir/core/graph.h"

namespace tj::ir::test {

enum class Folding : uint8_t { Off, OnEmit };

// With either kind of folding, a seed gives the same program.
Graph random_graph(uint64_t seed, int statements, Folding folding);
std::vector<uint8_t> random_memory(uint64_t seed);

}  // namespace tj::ir::test
