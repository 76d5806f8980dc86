// Checks a graph against the invariants in graph.h and the op table.
#pragma once

#include "ir/core/graph.h"

namespace tj::ir {

// Throws InternalError, naming the instruction or block at fault. Unreachable blocks are ignored, and so is what
// they give to phis.
void verify(const Graph& graph);

// Throws InternalError if the graph holds an address that lasts less long than `shortest`.
void verify_lifetimes(const Graph& graph, Lifetime shortest);

}  // namespace tj::ir
