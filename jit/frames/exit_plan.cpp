// Rule: a snapshot holds each value once, and no constant. Only what it holds has to stay alive until the exit, so
// anything more would cost the region a register.
#include "jit/frames/exit_plan.h"

#include <utility>

namespace tj::jit {

ir::SnapshotId ExitPlans::add(ir::Graph& graph, const Resumption& resumption, uint32_t first) {
  const size_t start = values.size();
  if (last_snapshot_of.size() < graph.instr_count())
    last_snapshot_of.resize(2 * size_t{graph.instr_count()}, ir::kNoSnapshot);
  const auto keep = [&](ir::Ref ref) {
    if (ref && !graph.is_floating(ref) && std::exchange(last_snapshot_of[ref.id], plans.size()) != plans.size())
      values.push_back(ref);
  };
  for (const Deferred& entry : std::span(deferred).subspan(first)) {
    keep(entry.base);
    keep(entry.value);
  }
  first_value.push_back(values.size());
  plans.push_back({resumption, first, static_cast<uint32_t>(deferred.size() - first)});
  return graph.add_snapshot(std::span(values).subspan(start));
}

}  // namespace tj::jit
