// The middle step of a compilation. It reads its arguments and nothing else, so it could run on any thread:
// scripts/check-layers keeps the engine and the runtime out of this folder and of ir/.
#pragma once

#include "ir/passes/pipeline.h"
#include "jit/backend/backend.h"

namespace tj::jit {

// Optimises a graph that has just been lowered, and gives what generate_code() does.
inline std::optional<Assembly> translate(ir::Graph& graph, const ir::PipelineOptions& passes, CodePlace place,
                                         const Routines& routines, const BackendOptions& options) {
  ir::optimise(graph, passes);
  return generate_code(graph, place, routines, options);
}

}  // namespace tj::jit
