#include "jit/lower/lower.h"

#include "ir/passes/verifier.h"
#include "jit/lower/core/lowering.h"

namespace tj::jit {

LoweredRegion lower_region(ir::Graph& graph, const RegionRequest& request) {
  Lowering lowering(graph, request);
  lowering.run();
  if (request.is_lasting) ir::verify_lifetimes(graph, ir::Lifetime::Process);
  return std::move(lowering.result);
}

}  // namespace tj::jit
