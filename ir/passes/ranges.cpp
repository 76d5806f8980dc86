#include "ir/passes/ranges.h"

#include "ir/passes/passes.h"

namespace tj::ir {

bool ranges(Graph& graph) {
  const Cfg cfg(graph);
  const bool removed_edge = RangeRewriter(graph, cfg).run();
  if (removed_edge) remove_trivial_phis(graph, Cfg(graph));
  return removed_edge;
}

}  // namespace tj::ir
