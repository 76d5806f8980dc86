#include "jit/lower/lower.h"

#include "jit/lower/core/lowering.h"

namespace tj::jit {

LoweredRegion lower_region(ir::Graph& graph, const RegionRequest& request) {
  Lowering lowering(graph, request);
  lowering.run();
  return std::move(lowering.result);
}

}  // namespace tj::jit
