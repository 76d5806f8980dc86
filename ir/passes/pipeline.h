// The optimisation passes, in the order in which they run.
#pragma once

#include <span>
#include <string_view>

#include "ir/core/graph.h"

namespace tj::ir {

// The names that PipelineOptions::disabled accepts.
std::span<const std::string_view> pass_names();

struct PipelineOptions {
  uint32_t disabled = 0;     // bit i switches pass_names()[i] off
  bool verify = false;       // before the first pass and after each; a broken graph throws InternalError
  bool is_lukewarm = false;  // The code is unlikely to repay the passes that find little in it.
};

// Afterwards the graph has no Checkpoint and no unreachable predecessor, whatever is switched off.
void optimise(Graph& graph, const PipelineOptions& options);

}  // namespace tj::ir
