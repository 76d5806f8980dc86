// The block before a loop, to which passes move what the loop need not repeat.
#pragma once

#include "ir/analysis/cfg.h"

namespace tj::ir {

inline BlockId preheader_of(const Graph& graph, const Loop& loop) { return graph.block(loop.header).predecessors[0]; }

// Whether the value is there before the loop starts.
inline bool is_defined_outside(const Graph& graph, const Cfg& cfg, const Loop& loop, Ref ref) {
  return graph.is_floating(ref) || !cfg.contains(loop, graph[ref].block);
}

// The Checkpoint just before the block's jump, if it has one.
inline Ref checkpoint_of(const Graph& graph, BlockId id) {
  const Vector<Ref>& instrs = graph.block(id).instrs;
  return instrs.size() > 1 && graph[instrs.end()[-2]].op == Op::Checkpoint ? instrs.end()[-2] : Ref{};
}

// Puts an instruction last before the jump into the loop and its Checkpoint. One that may exit needs the Checkpoint,
// and exits as that does.
inline void place_before_loop(Graph& graph, const Loop& loop, Ref ref) {
  Instr& instr = graph[ref];
  instr.block = preheader_of(graph, loop);
  const Ref checkpoint = checkpoint_of(graph, instr.block);
  if (has(instr.op, kMayExit)) {
    instr.snapshot = graph[checkpoint].snapshot;
    instr.origin = graph[checkpoint].origin;
  }
  Vector<Ref>& instrs = graph.block(instr.block).instrs;
  instrs.insert(instrs.end() - (checkpoint ? 2 : 1), ref);
}

}  // namespace tj::ir
