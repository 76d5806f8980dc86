// Dead code, by mark and sweep, so cycles of phis go too. What writes, exits or ends a block is live, and a snapshot
// keeps its values alive only through an instruction that uses it.
#include <utility>

#include "ir/passes/passes.h"

namespace tj::ir {

bool dce(Graph& graph) {
  Vector<uint8_t> live(graph.instr_count());
  Vector<uint8_t> live_snapshots(graph.snapshot_count());
  Vector<Ref> pending;
  pending.reserve(graph.instr_count());
  const auto mark = [&](Ref ref) {
    if (std::exchange(live[ref.id], 1) == 0) pending.push_back(ref);
  };

  for (BlockId id = 0; id < graph.block_count(); ++id) {
    for (const Ref ref : graph.block(id).instrs) {
      if (has(graph[ref].op, kWrites | kMayExit | kTerminator)) mark(ref);
    }
  }
  while (!pending.empty()) {
    const Instr& instr = graph[pending.back()];
    pending.pop_back();
    for (const Ref operand : graph.refs(instr.operands)) mark(operand);
    if (instr.snapshot == kNoSnapshot || std::exchange(live_snapshots[instr.snapshot], 1) != 0) continue;
    for (const Ref value : graph.snapshot_values(instr.snapshot)) mark(value);
  }

  size_t removed = 0;
  const auto is_dead = [&](Ref ref) { return live[ref.id] == 0; };
  for (BlockId id = 0; id < graph.block_count(); ++id) {
    removed += std::erase_if(graph.block(id).phis, is_dead) + std::erase_if(graph.block(id).instrs, is_dead);
  }
  return removed != 0;
}

}  // namespace tj::ir
