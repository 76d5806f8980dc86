// A store is dead if a later one in its block covers it, and nothing between them can exit or read it. The walk goes
// backwards, with a short list of the stores that nothing has read up to.
#include <algorithm>

#include "ir/core/access.h"
#include "ir/core/reversed.h"
#include "ir/passes/passes.h"

namespace tj::ir {
namespace {

constexpr size_t kMaxLaterStores = 16;

struct LaterStore {
  Address address;
  AliasSet alias;
};

bool remove_in(const Graph& graph, Vector<Ref>& instrs, Vector<LaterStore>& later) {
  bool removed = false;
  later.clear();
  for (Ref& ref : reversed(instrs)) {
    const Instr& instr = graph[ref];
    if (instr.op == Op::Store) {
      const Address address(graph, instr, graph.operand(ref, 0));
      if (std::ranges::any_of(later, [&](const LaterStore& store) { return store.address.covers(address); })) {
        ref = {};
        removed = true;
        continue;
      }
      if (later.size() == kMaxLaterStores) later.erase(later.begin());
      later.push_back({address, instr.alias});
    } else if (instr.op == Op::Load) {
      // One with no alias set still reads the store that initialised its memory.
      const Address address(graph, instr, graph.operand(ref, 0));
      std::erase_if(later, [&](const LaterStore& store) {
        return (instr.alias == kNoMemory || (instr.alias & store.alias) != 0) && !store.address.is_apart_from(address);
      });
    } else if (has(instr.op, kMayExit | kReads | kWrites)) {
      later.clear();
    }
  }
  if (removed) std::erase(instrs, Ref{});
  return removed;
}

}  // namespace

bool remove_dead_stores(Graph& graph) {
  Vector<LaterStore> later;
  later.reserve(kMaxLaterStores);
  bool changed = false;
  for (BlockId id = 0; id < graph.block_count(); ++id) changed |= remove_in(graph, graph.block(id).instrs, later);
  return changed;
}

}  // namespace tj::ir
