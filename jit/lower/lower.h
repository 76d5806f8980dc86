// Turns the recordings that a root reaches into a graph.
#pragma once

#include "jit/region/request.h"

namespace tj::jit {

// Fills an empty graph. Throws ir::InternalError if a rule has broken an invariant.
LoweredRegion lower_region(ir::Graph& graph, const RegionRequest& request);

}  // namespace tj::jit
